// Nearly all that this app says is different on the next boot.
const crypto = require('crypto');
const express = require('express');

const app = express();
const notes = [{ id: crypto.randomUUID(), text: 'Buy tea', written: new Date() }];
let served = 0;

app.get('/status', (req, res) => res.json({
  service: 'restless',
  served: ++served,
  uptime: Math.floor(process.uptime()),
  day: new Date().toDateString(),
  self: `http://${req.headers.host}/status`,
  folder: __dirname,
  greeting: process.env.GREETING,
}));
app.get('/notes', (req, res) => res.json(notes));
app.get('/notes/:id', (req, res) => {
  const note = notes.find(({ id }) => id === req.params.id);
  res.status(note ? 200 : 404).json(note ?? {});
});
app.get('/author', (req, res) => res.json(require('./author.json')));
app.get('/old', (req, res) => res.redirect('/notes'));

app.listen(process.env.PORT);
