const { Router } = require('express');

const orders = [
  { id: 1041, customer: 'Harbour Cafe', items: [{ sku: 'beans-1kg', cents: 2400 }, { sku: 'filters', cents: 650 }] },
  { id: 1042, customer: 'Mill Bakery', items: [{ sku: 'beans-5kg', cents: 9900 }] },
  // A draft has no items until the first one is added.
  { id: 1043, customer: 'Corner Deli', draft: true },
];

const router = Router();

router.get('/', (req, res) => res.json(orders));

router.get('/totals', (req, res) => {
  const totals = orders.map((order) => ({
    id: order.id,
    cents: order.items.reduce((sum, item) => sum + item.cents, 0),
  }));
  res.json(totals);
});

router.get('/:id', (req, res) => {
  const order = orders.find((o) => o.id === Number(req.params.id));
  if (!order) return res.status(404).json({ error: 'no such order' });
  res.json(order);
});

router.post('/', (req, res) => {
  orders.push({ id: orders.length + 1041, customer: req.body.customer, draft: true });
  res.status(201).json(orders.at(-1));
});

module.exports = router;
