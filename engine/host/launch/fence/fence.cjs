// Preloaded into a migration or a seed that the owner did not ask for. It ends the process
// at its first connection to anything but the run's throwaway services.
'use strict';

const fs = require('node:fs');
const net = require('node:net');

const { FENCE_PORTS = '', FENCE_MESSAGE, TMPDIR } = process.env;
const connect = net.Socket.prototype.connect;

/**
 * @param {any} target the first argument of connect
 * @returns {boolean}
 */
function isAllowed(target) {
  if (Array.isArray(target)) return isAllowed(target[0]);
  const { port, path, host } = typeof target === 'object' ? target : { port: target, path: undefined, host: undefined };
  // Loaders such as tsx talk to themselves over a socket in the temporary folder.
  if (path) return String(path).startsWith(`${TMPDIR}/`);
  return FENCE_PORTS.split(' ').includes(String(port)) && [undefined, 'localhost', '127.0.0.1'].includes(host);
}

net.Socket.prototype.connect = /** @this {net.Socket} @param {any[]} args */ function (...args) {
  if (!isAllowed(args[0])) {
    fs.writeSync(2, `${FENCE_MESSAGE}\n`);
    process.exit(1);
  }
  return Reflect.apply(connect, this, args);
};
