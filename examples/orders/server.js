const express = require('express');
const orderRoutes = require('./order-routes');

const app = express();

app.use(express.json());
app.get('/', (req, res) => res.json({ service: 'orders' }));
app.use('/api/orders', orderRoutes);
app.get('/api/vouchers/:code', (req, res) => res.json({ code: req.params.code, valid: false }));

app.listen(process.env.PORT || 3000);
