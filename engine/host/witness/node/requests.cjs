// Tags each of Reprobe's requests, and answers its questions before the app sees them.
'use strict';

const http = require('node:http');
const net = require('node:net');
const { watchThrows, watching } = require('./caught.cjs');
const coverage = require('./coverage.cjs');
const { settings, serving, owners, latest, resume, emit } = require('./events.cjs');
const { wrap } = require('./hooks.cjs');
const { spyOnSearchParams } = require('./spy.cjs');
const { watchBodies } = require('./validators.cjs');
const waiting = require('./waiting.cjs');

const HEADER = 'x-reprobe-witness';
const EVENTS_PER_REQUEST = 500;

/** @typedef {{framework: string, method: string, path: string, key: string, site?: string, variant?: string, builtin?: boolean}} LiveRoute */
/** Each framework adds a function that lists a server's routes. @type {((server: net.Server) => LiveRoute[])[]} */
const tables = [];
let inCluster = false;

function install() {
  let hooked = false;
  waiting.watchWorkers();
  wrap(net.Server.prototype, 'emit', (original) => function (name, ...args) {
    const [req, res] = args;
    const tag = name === 'request' && req instanceof http.IncomingMessage ? takeTag(req) : undefined;
    if (!tag) return original.call(this, name, ...args);
    const [verb, id] = tag;
    if (verb === 'routes') return reply(res, tables.flatMap((table) => table(this)));
    if (verb === 'settle') return waiting.settle(() => reply(res, [])) ?? true;
    if (verb === 'lines') return reply(res, [], coverage.report());
    if (verb === 'executable') return reply(res, [], coverage.reportExecutable());
    if (!hooked) hookRequestWork();
    hooked = true;
    const request = {
      id, url: req.url, isWrite: !['GET', 'HEAD'].includes(req.method), watched: verb === 'watch',
      body: Buffer.alloc(0), data: new Map(), reported: new Set(), budget: EVENTS_PER_REQUEST, response: res, waits: [],
    };
    latest.request = request;
    serving.exit(() => waiting.follow(request));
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
  waiting.install();
  if (!settings.reads) return;
  watchBodies();
  spyOnSearchParams();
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
