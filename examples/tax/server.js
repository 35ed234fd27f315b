const express = require('express');

const app = express();

const rate = 0.08;

app.get('/', (req, res) => res.send('<a href="/tax?amount=100">What does 100 cost with tax?</a>'));

// Wrong at 200: the total leaves out the amount. Only a declared answer can show that.
app.get('/tax', (req, res) => {
  const amount = Number(req.query.amount ?? 0);
  res.json({ amount, rate, total: amount * rate });
});

app.listen(process.env.PORT || 3000);
