const { randomBytes, scryptSync, timingSafeEqual } = require('node:crypto');
const { Router } = require('express');

const users = [];
const sessions = new Map();
const accounts = Router();

const isText = (value) => typeof value === 'string' && value !== '';
// A low cost keeps this sample quick. A real app would leave it at the default.
const hash = (password, salt) => scryptSync(password, salt, 32, { cost: 256 });

accounts.post('/signup', (req, res) => {
  const { email, password } = req.body;
  if (!isText(email) || !isText(password)) return res.status(400).json({ error: 'email and password are required' });
  if (users.some((u) => u.email === email)) return res.status(409).json({ error: 'that email is taken' });
  const salt = randomBytes(16);
  const user = { id: users.length + 1, email, salt, hash: hash(password, salt) };
  users.push(user);
  res.status(201).json({ id: user.id, email });
});

accounts.post('/login', (req, res) => {
  const { email, password } = req.body;
  const user = users.find((u) => u.email === email);
  if (!user || !isText(password) || !timingSafeEqual(user.hash, hash(password, user.salt))) {
    return res.status(401).json({ error: 'wrong email or password' });
  }
  const token = randomBytes(24).toString('hex');
  sessions.set(`Bearer ${token}`, user);
  res.json({ token });
});

function requireLogin(req, res, next) {
  req.user = sessions.get(req.get('authorization'));
  if (!req.user) return res.status(401).json({ error: 'log in first' });
  next();
}

module.exports = { accounts, requireLogin };
