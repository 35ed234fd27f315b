const { Router } = require('express');
const { products } = require('./products');

const orders = [];
const orderRoutes = Router();

orderRoutes.post('/', (req, res) => {
  const { productId, quantity } = req.body;
  if (!Number.isInteger(quantity) || quantity < 1) return res.status(400).json({ error: 'quantity must be a positive integer' });
  const product = products.find((p) => p.id === productId);
  if (!product) return res.status(404).json({ error: 'no such product' });
  if (product.stock < quantity) return res.status(409).json({ error: 'not enough stock' });
  product.stock -= 1;
  const order = { id: orders.length + 1, userId: req.user.id, productId, quantity };
  orders.push(order);
  res.status(201).json(order);
});

orderRoutes.get('/:id', (req, res) => {
  const order = orders.find((o) => o.id === Number(req.params.id) && o.userId === req.user.id);
  if (!order) return res.status(404).json({ error: 'no such order' });
  res.json(order);
});

module.exports = { orderRoutes };
