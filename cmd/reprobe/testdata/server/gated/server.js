const http = require('http');
const gate = require('./gate');

const orders = [{ id: 1, items: [{ cents: 250 }] }, { id: 2 }];

function route(req, res) {
  if (req.url === '/orders') return res.end(JSON.stringify(orders));
  if (req.url === '/counts') {
    const counts = orders.map((order) => order.items.length);
    return res.end(JSON.stringify(counts));
  }
  res.statusCode = 404;
  res.end();
}

const server = http.createServer(async (req, res) => {
  await gate(req.url);
  try {
    route(req, res);
  } catch (error) {
    console.error(error);
    res.statusCode = 500;
    res.end();
  }
});

process.stdout.write(Buffer.from('warming up <img src=x> \x00\xff\n', 'latin1'));
gate('/boot').then(() => server.listen(process.env.PORT));
