// Moves the app's ports to free ones on loopback, and reports what it connects to.
'use strict';

const net = require('node:net');
const { settings, serving, emit } = require('./events.cjs');
const { wrap } = require('./hooks.cjs');

const LOOPBACK = '127.0.0.1';
const UNOPENED_MS = 500;
/** The port that the app asked for, and the one that it got. @type {Map<number, number>} */
const moved = new Map();

/**
 * Brings the forms of listen() to one; undefined for a path, handle or descriptor.
 * @param {any[]} args
 */
function tcpOptions(args) {
  const [first] = args;
  if (first === undefined || first === null || typeof first === 'function') return { port: 0 };
  if (typeof first === 'object') return 'port' in first && !first.path ? first : undefined;
  return String(first).trim() !== '' && Number(first) >= 0 ? { port: first } : undefined;
}

function install() {
  wrap(net.Server.prototype, 'listen', (listen) => function (...args) {
    const options = tcpOptions(args);
    const asked = Number(options?.port ?? 0);
    if (!options || !Number.isInteger(asked)) return listen.apply(this, args);
    this.prependOnceListener('listening', () => {
      const { port } = this.address();
      const speaksHTTP = this.listenerCount('request') > 0 || 'requestTimeout' in this;
      if (asked && asked !== port && !moved.has(asked)) moved.set(asked, port);
      if (speaksHTTP) emit('listen', { port, asked, tls: 'setSecureContext' in this });
    });
    const port = asked === settings.port && !taken() ? asked : 0;
    if (port) holder = this;
    return listen.call(this, { ...options, port, host: LOOPBACK, ipv6Only: false }, ...args.filter((arg) => typeof arg === 'function'));
  });

  wrap(net.Socket.prototype, 'connect', (connect) => function (...args) {
    const first = Array.isArray(args[0]) ? args[0][0] : args[0];
    const options = Object(first) === first ? first : { port: first, host: typeof args[1] === 'string' ? args[1] : undefined };
    if (!options.path && Number(options.port) > 0) {
      followMove(options);
      if (options !== first) args[0] = options.port;
      reportConnection(this, `${options.host ?? 'localhost'}:${options.port}`);
    }
    accountedFor.add(this);
    return connect.apply(this, args);
  });

  wrap(net.Socket.prototype, 'on', (on) => function (name, listener) {
    if (name === 'connect' && this.pending && !this.connecting) reportIfNeverOpened(this);
    return on.call(this, name, listener);
  });
}

/** Sockets on which connect() was called, or that have been reported. @type {WeakSet<net.Socket>} */
const accountedFor = new WeakSet();

/**
 * Some old drivers take a new socket for an open one, and then wait for ever.
 * @param {net.Socket} socket
 */
function reportIfNeverOpened(socket) {
  const marker = new Error();
  setTimeout(() => {
    if (accountedFor.has(socket) || !socket.pending || socket.destroyed) return;
    const address = /node_modules\/((?:@[^/]+\/)?[^./][^/]*)\//.exec(String(marker.stack))?.[1];
    if (!address) return;
    emit('connect', { address, state: 'unopened' });
    accountedFor.add(socket);
    for (const outcome of ['connect', 'close']) socket.once(outcome, () => emit('connect', { address, state: 'withdrawn' }));
  }, UNOPENED_MS).unref();
}

/** @type {net.Server | undefined} */
let holder;
// Some servers bind "localhost" twice, once for each address family.
const taken = () => Boolean(holder?.listening);

/**
 * An app that calls itself must not reach whoever really holds its hard-coded port.
 * @param {any} options
 */
function followMove(options) {
  const port = moved.get(Number(options.port));
  if (port && [undefined, 'localhost', LOOPBACK, '::1', '0.0.0.0'].includes(options.host)) {
    Object.assign(options, { port, host: LOOPBACK });
  }
}

/**
 * @param {net.Socket} socket
 * @param {string} address
 */
function reportConnection(socket, address) {
  const request = serving.getStore();
  emit('connect', { address, state: 'pending' });
  // Registered by hand: an 'error' listener would change whether the error is fatal.
  const { errorMonitor } = require('node:events');
  /** @param {any} error */
  const failed = (error) => emit('connect', { address, state: 'failed', name: String(error?.code ?? 'failed') }, request);
  const monitor = /** @type {any} */ (errorMonitor);
  socket.once(monitor, failed);
  socket.once('connect', () => {
    socket.off(monitor, failed);
    emit('connect', { address, state: 'open' }, request);
  });
}

module.exports = { install };
