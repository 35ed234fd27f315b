// Writes events for Reprobe, one JSON line each, and knows which request is being served.
'use strict';

const { AsyncLocalStorage } = require('node:async_hooks');
const fs = require('node:fs');

/** @type {{events: string, root: string, port: number, token: string, reads: boolean}} */
const settings = JSON.parse(process.env.REPROBE_WITNESS ?? '{}');

/**
 * @typedef {object} Served
 * @property {string} id
 * @property {string} url
 * @property {boolean} isWrite
 * @property {boolean} watched
 * @property {Buffer} body
 * @property {Map<any, {part: string, path: string[]}>} data the objects that were parsed from it
 * @property {Set<unknown>} reported
 * @property {number} budget
 * @property {import('node:http').ServerResponse} response
 * @property {{marker: Error, isPending: () => boolean}[]} waits the timers and listeners that its handler has set
 * @property {boolean} [inMiddleware]
 * @property {boolean} [abandoned] some of its work ended in an error that nothing handled
 */
/** @type {AsyncLocalStorage<Served>} */
const serving = new AsyncLocalStorage();

/** The tagged request that each of node:http's requests and responses belongs to. @type {WeakMap<object, Served>} */
const owners = new WeakMap();

/**
 * Runs work as part of a message's request. A socket's events and a pooled
 * driver's callbacks arrive with no context, or with an earlier request's.
 * @template T
 * @param {object} message
 * @param {() => T} work
 */
function resume(message, work) {
  const request = owners.get(message);
  return request && request !== serving.getStore() ? serving.run(request, work) : work();
}

/** Work that runs outside any request, such as a queue's, is put down to the latest. @type {{request?: Served}} */
const latest = {};

const MAX_TEXT = 16_000;
/** @type {number | undefined} */
let descriptor;

/**
 * Synchronous, so that an event outlives the process that dies right after it.
 * @param {string} event
 * @param {object} [fields]
 * @param {Served | null} [request]
 */
function emit(event, fields, request = serving.getStore()) {
  if (request && event === 'enter') request.inMiddleware = !(/** @type {any} */ (fields).handler);
  if (request && event !== 'error' && request.budget-- <= 0) return;
  try {
    descriptor ??= fs.openSync(settings.events, 'a');
    fs.writeSync(descriptor, JSON.stringify({ event, pid: process.pid, id: request?.id, ...fields }) + '\n');
  } catch {
    // The app must not fail because its witness did.
  }
}

/**
 * @param {any} error
 * @returns {object}
 */
function describe(error, depth = 0) {
  if (Object(error) !== error) return { type: 'thrown value', message: String(error).slice(0, MAX_TEXT), deliberate: true };
  const status = Number(error.status ?? error.statusCode ?? error.output?.statusCode);
  const cause = error.cause ?? error.original ?? error.errors?.[0];
  const named = error.name && error.name !== 'Error' ? error.name : error.constructor?.name;
  return {
    type: String(named || 'Error'),
    message: String(error.message ?? '').slice(0, MAX_TEXT),
    code: typeof error.code === 'string' ? error.code : undefined,
    status: Number.isInteger(status) ? status : undefined,
    stack: String(error.stack ?? '').slice(0, MAX_TEXT),
    deliberate: isDeliberate(error),
    cause: cause instanceof Error && depth < 3 ? describe(cause, depth + 1) : undefined,
  };
}

/** @type {Map<string, string[]>} */
const sources = new Map();

/**
 * Says that the app's own code made the error, as against the runtime or a library.
 * @param {any} error
 */
function isDeliberate(error) {
  if (typeof error.stack !== 'string') return true;
  const top = error.stack.split('\n').find((/** @type {string} */ line) => /^\s+at /.test(line)) ?? '';
  const [, file, line, column] = /(?:\(|at (?:async )?)((?:file:)?\/.*):(\d+):(\d+)\)?$/.exec(top) ?? [];
  if (!file || !isAppFrame(decodeURI(top.replace(/%(?![0-9A-F]{2})/g, '%25')))) return false;
  if (/ is not (a constructor|defined)$|before initialization$|^Invalid array length|^Invalid regular expression/.test(error.message)) return false;
  try {
    if (!sources.has(file)) sources.set(file, fs.readFileSync(file.startsWith('file:') ? new URL(file) : file, 'utf8').split('\n'));
  } catch {
    return false;
  }
  const code = sources.get(file)?.[Number(line) - 1] ?? '';
  const isOwnClass = !(error.constructor?.name in globalThis);
  return isOwnClass && /captureStackTrace|\bsuper\(/.test(code) || /^\s*(throw\s+)?(new\s|\w*Error\()/.test(code.slice(Number(column) - 1));
}

/**
 * @param {'escaped' | 'caught' | 'internal' | 'logged' | 'fatal'} how
 * @param {unknown} error
 * @param {{unhandled?: boolean, inLibrary?: boolean}} [circumstances]
 */
function emitError(how, error, request = serving.getStore(), circumstances = {}) {
  const stray = how === 'escaped' && !request;
  if (how === 'escaped') {
    request ??= latest.request;
    if (!request || request.reported.has(error) && !circumstances.unhandled) return;
    request.reported.add(error);
    request.abandoned ||= circumstances.unhandled && !stray;
  }
  const seen = { ...circumstances, stray, late: request?.response.headersSent };
  try {
    emit('error', { how, error: { ...describe(error), ...seen } }, request);
  } catch {
    emit('error', { how, error: { type: 'Error', message: 'an error that cannot be printed', ...seen } }, request);
  }
}

/** @param {string} line */
const isAppFrame = (line) => line.includes(settings.root) && !line.includes('node_modules');

/** Notes the caller's place in the app. The stack is only formatted if it is asked for. */
function callSite() {
  const marker = new Error();
  /** @type {string | undefined} */
  let site;
  return () => (site ??= String(marker.stack).split('\n').find(isAppFrame)?.trim() ?? '');
}

module.exports = { settings, serving, owners, latest, resume, emit, emitError, isAppFrame, callSite };
