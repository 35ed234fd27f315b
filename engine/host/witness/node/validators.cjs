// Reports what a validator wants, when it is given the request's own data.
'use strict';

const http = require('node:http');
const { settings, serving, owners, emit } = require('./events.cjs');
const { wrap } = require('./hooks.cjs');
const { spy, targetOf, isPlain } = require('./spy.cjs');

const MAX_BODY = 256 * 1024;
let describing = false;

/** Knows the body wherever it is parsed, by its text. */
function watchBodies() {
  wrap(http.IncomingMessage.prototype, 'push', (push) => function (chunk, ...rest) {
    const request = owners.get(this);
    if (request && chunk && request.body.length < MAX_BODY) request.body = Buffer.concat([request.body, Buffer.from(chunk)]);
    return push.call(this, chunk, ...rest);
  });
  wrap(JSON, 'parse', (parse) => function (...args) {
    const parsed = parse.apply(this, args);
    const body = serving.getStore()?.body;
    const text = Buffer.isBuffer(args[0]) ? String(args[0]) : args[0];
    return body?.length && typeof text === 'string' && text.length <= body.length && text === String(body) ? spy(parsed, 'body') : parsed;
  });
}

/**
 * @param {string} part
 * @param {() => any} describe gives a JSON Schema
 * @param {string[]} [path]
 */
function report(part, describe, path = []) {
  if (!settings.reads || describing || !serving.getStore()) return;
  describing = true;
  try {
    const schema = describe();
    if (schema) emit('schema', { part, path, schema });
  } catch {
    // An unknown version only says nothing.
  } finally {
    describing = false;
  }
}

/**
 * Reports a schema if the value that it checks is some of the request, a copy of it, or an object of its parts.
 * @param {any} value
 * @param {() => any} describe
 * @param {boolean} [mayBeBlank] says that the library checks no options of its own, so that {} can be the request's
 */
function validating(value, describe, mayBeBlank = false) {
  const request = serving.getStore();
  if (!request || describing) return;
  const own = request.data.get(value);
  if (own) return report(own.part, describe, own.path);
  if (value === undefined && request.isWrite && request.body.length === 0) {
    return report('body', () => [describe()].find((schema) => schema?.properties));
  }
  if (typeof value !== 'object' || value === null) return undefined;
  // Getters are the app's code, and must not run an extra time.
  const entries = Object.entries(Object.getOwnPropertyDescriptors(value)).map(([key, d]) => /** @type {[string, any]} */ ([key, d.value]));
  const parts = entries.filter(([key, member]) => request.data.get(member)?.part === key || key === 'body' && member === undefined);
  if (parts.length > 0) {
    for (const [part] of entries) report(part, () => describe()?.properties?.[part]);
    return undefined;
  }
  const part = entries.length > 0 || mayBeBlank ? copiedPart(request, entries.filter(([, member]) => member !== undefined)) : undefined;
  return part && report(part, describe);
}

/**
 * @param {import('./events.cjs').Served} request
 * @param {[string, any][]} entries
 */
function copiedPart(request, entries) {
  const parsed = (/** @type {string} */ part) => [...request.data].find(([, own]) => own.part === part && own.path.length === 0)?.[0];
  const sent = {
    body: request.isWrite ? targetOf(parsed('body')) ?? Object.fromEntries(new URLSearchParams(String(request.body))) : undefined,
    query: Object.fromEntries(new URLSearchParams(request.url.split('?')[1])),
  };
  return Object.entries(sent).find(([, data]) => isPlain(data) && Object.keys(data).length === entries.length
    && entries.every(([key, member]) => key in data && (typeof member === 'object' || String(member) === String(data[key]))))?.[0];
}

/**
 * Runs a hook, whose faults must not become the app's.
 * @param {() => void} hook
 */
function quietly(hook) {
  try {
    if (serving.getStore()) hook();
  } catch {
    // The validator stays unreported.
  }
}

/**
 * Builds the schema of an object.
 * @param {[string, any][]} fields each with a schema, in which `optional` says that it may be left out
 * @param {boolean} [closed]
 */
const objectOf = (fields, closed = false) => ({
  type: 'object',
  properties: Object.fromEntries(fields),
  required: fields.filter(([, schema]) => !schema.optional).map(([name]) => name),
  'x-order': fields.map(([name]) => name),
  additionalProperties: !closed,
});

/**
 * Writes a rule for Reprobe, which knows each library's words.
 * @param {string} name
 * @param {any[]} args
 */
const rule = (name, ...args) => [name, ...args.map((arg) => (arg instanceof RegExp ? arg.source : typeof arg === 'bigint' ? Number(arg) : arg))];

const MAX_DEPTH = 8;

module.exports = { watchBodies, report, validating, quietly, objectOf, rule, MAX_DEPTH };
