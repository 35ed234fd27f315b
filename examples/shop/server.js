const express = require('express');
const { accounts, requireLogin } = require('./accounts');
const { productRoutes } = require('./products');
const { orderRoutes } = require('./orders');

const app = express();

app.use(express.json());
app.use(accounts);
app.use('/products', requireLogin, productRoutes);
app.use('/orders', requireLogin, orderRoutes);

app.listen(process.env.PORT || 3000);
