// Asks the test whether to go on, so that it can hold a run at a chosen point.
const fs = require('fs');
const http = require('http');

const address = fs.readFileSync(`${__dirname}/gate.txt`, 'utf8');

function gate(point) {
  const size = fs.statSync(`${__dirname}/server.js`).size;
  return new Promise((resolve) => {
    http.get(`${address}${point}?size=${size}`, { agent: false }, (answer) => answer.resume().on('end', resolve));
  });
}

if (require.main === module) gate('/setup');
module.exports = gate;
