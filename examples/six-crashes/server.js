const express = require('express');

const app = express();

const events = [
  { id: 1, title: 'Spring fair', venueId: 10, tags: ['family'], startsAt: '2031-04-12T10:00:00Z', seating: '{"rows":12}' },
  { id: 2, title: 'Night market', venueId: 99, startsAt: 'to be announced', seating: '' },
];
const venues = [{ id: 10, name: 'Town square' }];

app.get('/', (req, res) => res.json({ service: 'events' }));

app.get('/events', (req, res) => res.json(events));

app.get('/search', (req, res) => {
  const wanted = req.query.q.toLowerCase();
  res.json(events.filter((event) => event.title.toLowerCase().includes(wanted)));
});

app.get('/tags', (req, res) => {
  res.json(events.flatMap((event) => event.tags.map((tag) => `#${tag}`)));
});

app.get('/calendar', (req, res) => {
  res.json(events.map((event) => ({ id: event.id, starts: new Date(event.startsAt).toISOString() })));
});

app.get('/seating', (req, res) => {
  res.json(events.map((event) => ({ id: event.id, seating: JSON.parse(event.seating) })));
});

app.get('/events/:id/venue', (req, res) => {
  const event = events.find((e) => e.id === Number(req.params.id));
  if (!event) return res.status(404).json({ error: 'no such event' });
  const venue = venues.find((v) => v.id === event.venueId);
  res.json({ name: venue.name });
});

// No patch can supply a feature that was never written.
app.get('/sales', () => {
  throw new Error('the sales report is not written yet');
});

app.listen(process.env.PORT || 3000);
