const express = require('express');

// This file is on its author's machine, and was never committed.
const { currency } = require('./local-settings');

const app = express();

app.get('/payments', (req, res) => res.json({ currency, payments: [] }));

app.listen(process.env.PORT || 3000);
