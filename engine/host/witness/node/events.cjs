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
  if (Object(error) !== error) return { type: 'thrown value', message: String(error).slice(0, MAX_TEXT) };
  const status = Number(error.status ?? error.statusCode ?? error.output?.statusCode);
  const cause = error.cause ?? error.original ?? error.errors?.[0];
  const named = error.name && error.name !== 'Error' ? error.name : error.constructor?.name;
  return {
    type: String(named || 'Error'),
    message: String(error.message ?? '').slice(0, MAX_TEXT),
    code: typeof error.code === 'string' ? error.code : undefined,
    status: Number.isInteger(status) ? status : undefined,
    stack: String(error.stack ?? '').slice(0, MAX_TEXT),
    cause: cause instanceof Error && depth < 3 ? describe(cause, depth + 1) : undefined,
  };
}

/**
 * @param {'escaped' | 'caught' | 'logged' | 'fatal'} how
 * @param {unknown} error
 */
function emitError(how, error, request = serving.getStore()) {
  if (how === 'escaped') {
    if (!request || request.reported.has(error)) return;
    request.reported.add(error);
  }
  try {
    emit('error', { how, error: describe(error) }, request);
  } catch {
    emit('error', { how, error: { type: 'Error', message: 'an error that cannot be printed' } }, request);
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

module.exports = { settings, serving, owners, resume, emit, emitError, isAppFrame, callSite };
