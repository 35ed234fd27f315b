const express = require('express');
const app = express().use(express.json());
const users = [];
const notes = new Map();
const mood = ['calm', 'busy'][Math.floor(Math.random() * 2)];
let nextId = 100 + Math.floor(Math.random() * 900);

app.post('/signup', (req, res) => {
  const { email, password } = req.body;
  if (!email || !password) return res.status(400).json({ error: 'email and password are required' });
  users.push({ email, password, token: `token-of-account-${users.length}` });
  res.status(201).json({ token: users.at(-1).token });
});

function auth(req, res, next) {
  req.user = users.find((user) => req.headers.authorization === `Bearer ${user.token}`);
  return req.user ? next() : res.status(401).json({ error: 'log in' });
}

function find(req, res, next) {
  req.note = notes.get(Number(req.params.id));
  return req.note ? next() : res.status(404).json({ error: 'no such note' });
}

const mine = (req, res, next) => (req.note.owner === req.user.email ? next() : res.sendStatus(403));

app.get('/status', (req, res) => res.json({ ok: true, mood, coin: Math.random() < 0.5, ...(Math.random() < 0.5 && { tip: 'rest' }) }));
app.get('/me', auth, (req, res) => res.json({ email: req.user.email, password: req.user.password }));
app.post('/notes', auth, (req, res) => {
  if (typeof req.body.title !== 'string') return res.status(400).json({ error: 'title is required' });
  const note = { id: nextId++, title: req.body.title, owner: req.user.email, stars: 0 };
  notes.set(note.id, note);
  res.status(201).json(note);
});
app.get('/notes/:id', auth, find, (req, res) => res.json(req.note));
app.put('/notes/:id', auth, find, mine, (req, res) => res.json(Object.assign(req.note, { title: req.body.title })));
app.delete('/notes/:id', auth, find, mine, (req, res) => res.sendStatus(notes.delete(req.note.id) && 204));
app.post('/notes/:id/star', find, (req, res) => {
  req.note.stars += 1;
  res.json({ stars: req.note.stars });
});
app.listen(process.env.PORT);
