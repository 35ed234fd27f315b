const express = require('express');

if (!process.env.PAYMENTS_API_KEY) {
  throw new Error('PAYMENTS_API_KEY is not set');
}

const app = express();

app.get('/payments', (req, res) => res.json([]));

app.listen(process.env.PORT || 3000);
