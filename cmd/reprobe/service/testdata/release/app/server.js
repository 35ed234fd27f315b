const app = require('express')();
const mended = require('./mended.json');

const orders = [{ id: 1, items: [{ cents: 2400 }] }, { id: 2, items: mended.includes('totals') ? [] : undefined }];
const stock = mended.includes('stock') ? { beans: 3 } : null;

app.get('/orders', (req, res) => res.json(orders));
app.get('/totals', (req, res) => res.json(orders.map((order) => order.items.length)));
app.get('/stock', (req, res) => res.json(stock.beans));
app.get('/orders/:id', (req, res) => {
  const order = orders.find(({ id }) => id === Number(req.params.id));
  if (!order && mended.includes('order')) return res.sendStatus(404);
  res.json({ id: order.id });
});
app.get('/tax', (req, res) => res.json({ total: mended.includes('tax') ? 108 : 8 }));
app.get('/health', (req, res) => res.json({ up: mended.includes('health') ? true : 'yes' }));

app.listen(process.env.PORT);
