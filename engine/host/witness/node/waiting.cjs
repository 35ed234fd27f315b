// Knows the work that requests have started: what an unanswered one waits for, and what an answered one left behind.
'use strict';

const { createHook } = require('node:async_hooks');
const { EventEmitter, errorMonitor } = require('node:events');
const { Readable, Stream } = require('node:stream');
const { serving, emit, emitError, isAppFrame } = require('./events.cjs');
const { wrap } = require('./hooks.cjs');

const SETTLE_MS = 3000;
const LOOK_MS = 400;
const MAX_KEPT = 10_000;

/** @type {{timer: any, began: number}[]} */
let timers = [];
/** The worker threads that requests started, and when. @type {Map<object, number>} */
const workers = new Map();

let piping = false;

/** A request counts as destroyed once its body has been read, though its client is still there. @param {any} stream */
const isOpen = (stream) => !stream.destroyed || 'httpVersion' in stream;

function install() {
  createHook({
    init(_id, type, _trigger, /** @type {any} */ timer) {
      const request = type === 'Timeout' && serving.getStore();
      if (!request) return;
      if (timers.length < MAX_KEPT) timers.push({ timer, began: Date.now() });
      noteWait(request, () => !timer._destroyed);
    },
  }).enable();
  wrap(EventEmitter.prototype, 'on', (on) => function (name, listener) {
    const request = serving.getStore();
    // A stream's own events may be long past, but a client's leaving is what a long poll listens for.
    const isAwaited = request && !piping && (this instanceof Stream ? name === 'close' || name === 'aborted' : name !== 'error');
    if (isAwaited) noteWait(request, () => (this instanceof Stream ? isOpen(this) : this.rawListeners(name).includes(listener)));
    return on.call(this, name, listener);
  });
  // A pipe waits for its source, whatever it listens to.
  wrap(Readable.prototype, 'pipe', (pipe) => function (...args) {
    const request = serving.getStore();
    if (request) noteWait(request, () => !this.readableEnded && !this.destroyed);
    piping = true;
    try {
      return pipe.apply(this, args);
    } finally {
      piping = false;
    }
  });
}

/** Worker threads may start with the app, so this is needed from the first. */
function watchWorkers() {
  process.on('worker', (worker) => {
    const request = serving.getStore();
    if (request) workers.set(worker, Date.now());
    serving.exit(() => {
      worker.once('exit', () => workers.delete(worker));
      worker.on(errorMonitor, (error) => emitError('escaped', error, request));
    });
  });
}

/**
 * Only the handler's own waits count: a time-out or a logger in middleware waits on every request.
 * @param {import('./events.cjs').Served} request
 * @param {() => boolean} isPending
 */
function noteWait(request, isPending) {
  if (request.inMiddleware || request.response.writableEnded) return;
  if (request.waits.length >= 100) request.waits = request.waits.filter((wait) => wait.isPending()).slice(-50);
  request.waits.push({ marker: new Error(), isPending });
}

/** @param {Error} marker */
function isAppsOwn(marker) {
  const frames = String(marker.stack).split('\n').slice(1);
  return isAppFrame(frames.find((frame) => !/\bnode:|<anonymous>\)|\/witness\/node\//.test(frame)) ?? '');
}

const isBusy = () => process.getActiveResourcesInfo?.().some((kind) => /^(FSReq|GetAddrInfo|Connect)/.test(kind));

/**
 * Tells Reprobe, for as long as an answer is open, whether the app waits on purpose or will never end it.
 * @param {import('./events.cjs').Served} request
 */
function follow(request) {
  let told = '';
  let looksSinceError = 0;
  const look = setInterval(() => {
    const isStream = /event-stream/.test(String(request.response.getHeader('content-type')));
    const isWaiting = isStream || request.waits.some((wait) => wait.isPending() && isAppsOwn(wait.marker));
    looksSinceError = request.abandoned && !isWaiting && !isBusy() && workers.size === 0 ? looksSinceError + 1 : 0;
    const progress = isWaiting ? 'waiting' : looksSinceError > 2 ? 'abandoned' : '';
    if (progress !== told) emit('progress', { progress, id: request.id }, null);
    told = progress;
  }, LOOK_MS).unref();
  request.response.once('close', () => clearInterval(look));
}

/**
 * Calls back once the work that requests left behind is over, since it may still throw.
 * @param {() => void} done
 */
function settle(done, deadline = Date.now() + SETTLE_MS) {
  const now = Date.now();
  timers = timers.filter(({ timer, began }) =>
    !timer._destroyed && timer.hasRef() && timer._idleTimeout <= SETTLE_MS && now <= began + timer._idleTimeout + 50);
  const isWorking = timers.length > 0 || isBusy() || [...workers.values()].some((began) => now < began + SETTLE_MS);
  if (isWorking && now < deadline) serving.exit(() => setTimeout(settle, 5, done, deadline));
  else done();
}

module.exports = { install, watchWorkers, follow, settle };
