// Sees which keys the app reads from a request's data, absent ones too. Only a Proxy can,
// and only native code can tell one from its target, so it is kept away from native code.
'use strict';

const { settings, serving, emit, isAppFrame } = require('./events.cjs');
const { wrap } = require('./hooks.cjs');

/** Addons that are never handed a request's objects. */
const HARMLESS_ADDON = /bcrypt|argon2|sharp|swc|query_engine|rollup|lightningcss|oxide|bufferutil|utf-8-validate|fsevents|watcher/;
const MAX_DEPTH = 6;

/** The target of each spy. @type {WeakMap<object, object>} */
const targets = new WeakMap();
let hasAddon = false;

function install() {
  wrap(process, 'dlopen', (open) => function (...args) {
    hasAddon ||= !HARMLESS_ADDON.test(args[1]);
    return open.apply(this, args);
  });
  const cloners = [[globalThis, 'structuredClone'], [require('node:worker_threads').MessagePort.prototype, 'postMessage'],
    [require('node:v8').Serializer.prototype, 'writeValue']];
  for (const [owner, name] of cloners) {
    wrap(owner, String(name), (clone) => function (...args) {
      if (args.length > 0) args[0] = withoutSpies(args[0], new Map());
      return clone.apply(this, args);
    });
  }
}

/**
 * Query parsers make objects with no prototype, or with an empty one.
 * @param {any} value
 */
const isPlain = (value) => typeof value === 'object' && value !== null && !Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype);

/**
 * Gives the value itself unless it holds a spy, and then a copy that holds none.
 * @param {any} value
 * @param {Map<object, any>} seen
 * @returns {any}
 */
function withoutSpies(value, seen) {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return value;
  if (seen.has(value)) return seen.get(value);
  const target = targets.get(value) ?? value;
  seen.set(value, target);
  const isCollection = target instanceof Map || target instanceof Set;
  /** @type {[string, any][]} */
  const members = isCollection ? Object.entries([...target])
    : Object.entries(Object.getOwnPropertyDescriptors(target)).filter(([, d]) => d.enumerable).map(([key, d]) => [key, d.value]);
  const changed = members.map(([key, member]) => [key, withoutSpies(member, seen)]).filter(([, member], i) => !Object.is(member, members[i][1]));
  if (changed.length === 0) return target;
  const copy = Object.assign(isCollection || Array.isArray(target) ? [...target] : { ...target }, Object.fromEntries(changed));
  seen.set(value, target instanceof Map ? new Map(copy) : target instanceof Set ? new Set(copy) : copy);
  return seen.get(value);
}

/** @param {Function} callee */
function isCalledByApp(callee) {
  const marker = { stack: '' };
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 1;
  Error.captureStackTrace(marker, callee);
  Error.stackTraceLimit = limit;
  return isAppFrame(String(marker.stack).replace('webpack-internal:', settings.root));
}

/**
 * Gives a stand-in for one part of the request, and notes it as the request's own.
 * @param {any} data
 * @param {string} part
 * @param {string[]} [path]
 * @returns {any}
 */
function spy(data, part, path = []) {
  const request = serving.getStore();
  const isList = Array.isArray(data);
  if (!settings.reads || !request || !isPlain(data) && !isList || targets.has(data) || path.length > MAX_DEPTH) return data;
  request.data.set(data, { part, path });
  if (!Object.isFrozen(data)) {
    for (const key of Object.keys(data).slice(0, 50)) {
      if (typeof data[key] === 'object' && key !== '__proto__') data[key] = spy(data[key], part, [...path, isList ? '[]' : key]);
    }
  }
  // A crash is replayed with nothing in its way.
  if (isList || hasAddon || request.watched) return data;
  const standIn = new Proxy(data, reporter(request, part, path));
  targets.set(standIn, data);
  request.data.set(standIn, { part, path });
  return standIn;
}

/**
 * @param {import('./events.cjs').Served} request
 * @param {string} part
 * @param {string[]} path
 * @returns {ProxyHandler<any>}
 */
function reporter(request, part, path) {
  const reported = new Set(['toJSON', 'then']);
  /**
   * @param {string | symbol} name
   * @param {Function} trap
   */
  const read = (name, trap) => {
    if (typeof name !== 'string' || name in Object.prototype || reported.has(name) || serving.getStore() !== request) return;
    // Libraries probe a body for marks of their own.
    if (part !== 'query' && !isCalledByApp(trap)) return;
    reported.add(name);
    emit('read', { name, part, path });
  };
  return {
    get: function get(target, name) {
      read(name, get);
      return target[name];
    },
    has: function has(target, name) {
      read(name, has);
      return name in target;
    },
    set(target, name, value) {
      reported.add(String(name)); // The app's own addition is no input.
      return Reflect.set(target, name, value);
    },
    ownKeys(target) {
      if (part === 'query') read('*', spy);
      return Reflect.ownKeys(target);
    },
  };
}

/**
 * Puts stand-ins on a framework's request, once each part has been parsed.
 * @param {any} req
 * @param {string[]} parts
 */
function spyOnParts(req, ...parts) {
  const request = serving.getStore();
  if (!settings.reads || !request || !req) return;
  for (const part of parts) {
    const data = req[part];
    if (request.data.has(data)) continue;
    const value = spy(data, part);
    if (value === data) continue;
    // Express 5's query is a getter, and must go on refusing assignment.
    if (Object.hasOwn(req, part)) Reflect.set(req, part, value);
    else Reflect.defineProperty(req, part, { get: () => spy(Reflect.get(Object.getPrototypeOf(req), part, req), part), configurable: true });
  }
}

/**
 * Notes parts of a framework's request as its own, for the validators.
 * @param {any} req
 * @param {string[]} parts
 */
function noteParts(req, ...parts) {
  for (const part of parts) if (isPlain(req[part])) serving.getStore()?.data.set(req[part], { part, path: [] });
}

/** @param {any} value */
const targetOf = (value) => targets.get(value) ?? value;

/** Reports what the app looks up in a query or a form that it has parsed itself. */
function spyOnSearchParams() {
  for (const method of ['get', 'getAll', 'has']) {
    wrap(URLSearchParams.prototype, method, (read) => function spied(...args) {
      const found = read.apply(this, args);
      const request = serving.getStore();
      if (request && isCalledByApp(spied)) {
        const isForm = request.body.length > 0 && String(this) === String(new URLSearchParams(String(request.body)));
        emit('read', { name: String(args[0]), part: isForm ? 'form' : 'query' });
      }
      return found;
    });
  }
}

module.exports = { install, spyOnSearchParams, spy, spyOnParts, noteParts, targetOf, isPlain };
