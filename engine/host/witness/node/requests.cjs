// Tags each of Reprobe's requests, and answers its questions before the app sees them.
'use strict';

const { createHook } = require('node:async_hooks');
const http = require('node:http');
const net = require('node:net');
const coverage = require('./coverage.cjs');
const { settings, serving, owners, resume, emit } = require('./events.cjs');
const { watchThrows, watching } = require('./failures.cjs');
const { wrap } = require('./hooks.cjs');
const { spyOnSearchParams } = require('./spy.cjs');
const { watchBodies } = require('./validators.cjs');

const HEADER = 'x-reprobe-witness';
const EVENTS_PER_REQUEST = 500;
const SETTLE_MS = 3000;

/** @typedef {{framework: string, method: string, path: string, key: string, site?: string, builtin?: boolean}} LiveRoute */
/** Each framework adds a function that lists a server's routes. @type {((server: net.Server) => LiveRoute[])[]} */
const tables = [];
/** Timers that requests started. @type {{timer: any, began: number}[]} */
let timers = [];
let inCluster = false;

function install() {
  let hooked = false;
  wrap(net.Server.prototype, 'emit', (original) => function (name, ...args) {
    const [req, res] = args;
    const tag = name === 'request' && req instanceof http.IncomingMessage ? takeTag(req) : undefined;
    if (!tag) return original.call(this, name, ...args);
    const [verb, id] = tag;
    if (verb === 'routes') return reply(res, tables.flatMap((table) => table(this)));
    if (verb === 'settle') return settle(res, Date.now() + SETTLE_MS);
    if (verb === 'lines') return reply(res, [], coverage.report());
    if (verb === 'executable') return reply(res, [], coverage.reportExecutable());
    if (!hooked) hookRequestWork();
    hooked = true;
    const request = {
      id, url: req.url, isWrite: !['GET', 'HEAD'].includes(req.method), watched: verb === 'watch',
      body: Buffer.alloc(0), data: new Map(), reported: new Set(), budget: EVENTS_PER_REQUEST,
    };
    // The next question may go to another worker.
    if (inCluster) res.once('prefinish', coverage.report);
    owners.set(req, request).set(res, request);
    watchThrows(verb === 'watch' ? request : undefined);
    emit('request', { watched: watching() }, request);
    return serving.run(request, () => original.call(this, name, ...args));
  });
}

/** @param {http.IncomingMessage} req */
function takeTag(req) {
  const [token, ...tag] = String(req.headers[HEADER]).split(' ');
  if (token !== settings.token) return undefined;
  delete req.headers[HEADER];
  req.rawHeaders.splice(req.rawHeaders.findIndex((name) => name.toLowerCase() === HEADER), 2);
  return tag;
}

function hookRequestWork() {
  inCluster = /** @type {any} */ (require('node:cluster')).isWorker;
  process.once('exit', coverage.report);
  wrap(http.IncomingMessage.prototype, 'emit', (original) => function (...args) {
    return resume(this, () => original.apply(this, args));
  });
  createHook({
    init(_id, type, _trigger, timer) {
      if (type === 'Timeout' && serving.getStore() && timers.length < 10_000) timers.push({ timer, began: Date.now() });
    },
  }).enable();
  if (!settings.reads) return;
  watchBodies();
  spyOnSearchParams();
}

/**
 * Answers once the work that requests left behind is over, since it may still kill the process.
 * @param {http.ServerResponse} res
 * @param {number} deadline
 */
function settle(res, deadline) {
  const now = Date.now();
  timers = timers.filter(({ timer, began }) =>
    !timer._destroyed && timer.hasRef() && timer._idleTimeout <= SETTLE_MS && now <= began + timer._idleTimeout + 50);
  const busy = process.getActiveResourcesInfo?.().some((kind) => /^(FSReq|GetAddrInfo|Connect)/.test(kind));
  if ((timers.length > 0 || busy) && now < deadline) serving.exit(() => setTimeout(settle, 5, res, deadline));
  else reply(res, []);
  return true;
}

/**
 * @param {http.ServerResponse} res
 * @param {LiveRoute[]} routes
 */
function reply(res, routes, hasLines = false) {
  res.writeHead(200, { [HEADER]: settings.token }).end(JSON.stringify({ pid: process.pid, routes, hasLines }));
  return true;
}

module.exports = { install, tables };
