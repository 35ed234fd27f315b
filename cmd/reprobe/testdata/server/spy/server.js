const http = require('http');
const attemptAll = require('./attempts');

const server = http.createServer((req, res) => {
  if (req.url === '/ping') return res.end('pong');
  res.statusCode = 404;
  res.end();
});

console.log(`the project's secret is ${process.env.API_KEY}`);
attemptAll('app').then(() => server.listen(process.env.PORT));
