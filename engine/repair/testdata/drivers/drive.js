// Loads each copy of an app in this one process, sends it its requests, and prints their statuses.
const http = require('node:http');
const { readFileSync } = require('node:fs');
const { pathToFileURL } = require('node:url');

const DIED = 599;
let onListening, onDeath;
const { listen } = http.Server.prototype;
http.Server.prototype.listen = function () {
  return listen.call(this, 0, '127.0.0.1', () => onListening(this));
};
process.on('uncaughtException', () => onDeath?.(DIED));

function send(server, { method, path, body }) {
  return new Promise((resolve) => {
    onDeath = resolve;
    const headers = body ? { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) } : {};
    http
      .request({ host: '127.0.0.1', port: server.address().port, method, path, headers, agent: false }, (answer) => {
        answer.resume().on('end', () => setImmediate(resolve, answer.statusCode));
      })
      .on('error', () => resolve(DIED))
      .end(body);
  });
}

async function main() {
  const results = [];
  for (const { dir, requests } of JSON.parse(readFileSync(0, 'utf8'))) {
    process.chdir(dir);
    const listening = new Promise((resolve) => (onListening = resolve));
    await import(pathToFileURL('server.js').href);
    const server = await listening;
    const statuses = [];
    for (const request of requests) statuses.push(await send(server, request));
    results.push(statuses);
  }
  process.stdout.write(`\n${JSON.stringify(results)}`, () => process.exit());
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
