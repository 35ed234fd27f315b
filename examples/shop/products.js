const { Router } = require('express');

const products = [];
const reviews = [];
const productRoutes = Router();

productRoutes.get('/', (req, res) => res.json(products));

productRoutes.post('/', (req, res) => {
  const { name, stock } = req.body;
  if (typeof name !== 'string' || name === '') return res.status(400).json({ error: 'name is required' });
  if (!Number.isInteger(stock) || stock < 0) return res.status(400).json({ error: 'stock must be an integer' });
  const product = { id: products.length + 1, name, stock };
  products.push(product);
  res.status(201).json(product);
});

productRoutes.get('/:id', (req, res) => {
  const product = products.find((p) => p.id === Number(req.params.id));
  if (!product) return res.status(404).json({ error: 'no such product' });
  const previews = reviews
    .filter((review) => review.productId === product.id)
    .map((review) => ({ stars: review.stars, preview: review.comment.slice(0, 80) }));
  res.json({ ...product, reviews: previews });
});

productRoutes.post('/:id/reviews', (req, res) => {
  const product = products.find((p) => p.id === Number(req.params.id));
  if (!product) return res.status(404).json({ error: 'no such product' });
  const { stars, comment } = req.body;
  if (![1, 2, 3, 4, 5].includes(stars)) return res.status(400).json({ error: 'stars must be an integer from 1 to 5' });
  if (comment !== undefined && typeof comment !== 'string') return res.status(400).json({ error: 'comment must be a string' });
  const review = { id: reviews.length + 1, productId: product.id, stars, comment };
  reviews.push(review);
  res.status(201).json(review);
});

module.exports = { products, productRoutes };
