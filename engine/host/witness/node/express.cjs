// Express 4 and 5.
'use strict';

const http = require('node:http');
const { resume, emit, emitError, callSite } = require('./events.cjs');
const { wrap } = require('./hooks.cjs');
const { tables } = require('./requests.cjs');
const { spyOnParts, noteParts } = require('./spy.cjs');

/** @type {any[]} */
const apps = [];
/** What Express forgets about a layer. @type {WeakMap<object, {mount?: any, site?: () => string, app?: any, route?: any}>} */
const notes = new WeakMap();
/** @type {WeakMap<object, string>} */
const keys = new WeakMap();
/** The servers that each app was given to. @type {WeakMap<object, object[]>} */
const servers = new WeakMap();
let routeCount = 0;
/** Set when another framework knows better than the last layer whether a handler ran. */
const host = { decidesHandler: false };

/** @param {any} express */
function adopt(express) {
  if (typeof express !== 'function' || !express.application || !express.Router || !express.Route) return false;
  const sample = express.Router().use(() => {});
  const layer = Object.getPrototypeOf(sample.stack[0]);
  wrap(express.application, 'init', (init) => function (...args) {
    apps.push(this);
    return init.apply(this, args);
  });
  // Noted at once, since libraries such as Socket.IO take the listeners off again.
  wrap(require('node:net').Server.prototype, 'on', (on) => function (name, listener) {
    if (name === 'request' && apps.includes(listener)) servers.set(listener, [...servers.get(listener) ?? [], this]);
    return on.call(this, name, listener);
  });
  noteMounts(express);
  noteHandlers(express.Route.prototype);
  watchLayers(layer, layer.handleRequest ? 'handleRequest' : 'handle_request');
  return true;
}

/** @param {any} app */
const stackOf = (app) => (app.lazyrouter ? app._router : app.router)?.stack ?? [];

/** @param {any} express */
function noteMounts(express) {
  wrap(express.Router.use ? express.Router : express.Router.prototype, 'use', (use) => function (...args) {
    const before = this.stack.length;
    const result = use.apply(this, args);
    const mount = typeof [args[0]].flat(Infinity)[0] === 'function' ? '' : args[0];
    const site = callSite();
    for (const layer of this.stack.slice(before)) notes.set(layer, { mount, site });
    return result;
  });
  wrap(express.application, 'use', (use) => function (...args) {
    const before = stackOf(this).length;
    const result = use.apply(this, args);
    const mounted = args.flat(Infinity).filter((fn) => fn?.handle && fn.set);
    for (const layer of stackOf(this).slice(before)) {
      if (layer.name === 'mounted_app') notes.set(layer, { ...notes.get(layer), app: mounted.shift() });
    }
    return result;
  });
}

/** @param {any} route */
function noteHandlers(route) {
  for (const method of [...http.METHODS.map((name) => name.toLowerCase()), 'all']) {
    wrap(route, method, (add) => function (...args) {
      const before = this.stack.length;
      const result = add.apply(this, args);
      const site = callSite();
      if (!keys.has(this)) keys.set(this, `express ${++routeCount}`);
      for (const layer of this.stack.slice(before)) notes.set(layer, { site, route: this });
      return result;
    });
  }
}

/**
 * @param {any} prototype
 * @param {string} method
 */
function watchLayers(prototype, method) {
  wrap(prototype, method, (handle) => function (req, res, next) {
    return resume(req, () => {
      const note = notes.get(this);
      if (note && this.handle.length < 4 && !this.handle.stack && !note.app) enter(this, note, req);
      return handle.call(this, req, res, (/** @type {unknown} */ error) => resume(req, () => {
        if (error && error !== 'route' && error !== 'router') emitError('escaped', error);
        return next(error);
      }));
    });
  });
}

/**
 * @param {any} layer
 * @param {{site?: () => string, route?: any}} note
 * @param {any} req
 */
function enter(layer, { site, route }, req) {
  // Express mounts these two itself.
  if (!route && ['query', 'expressInit'].includes(layer.name)) return;
  const method = req.method === 'HEAD' && !route?.methods.head ? 'get' : String(req.method).toLowerCase();
  const chain = route?.stack.filter((/** @type {any} */ l) => (!l.method || l.method === method) && l.handle.length < 4);
  const last = chain?.at(-1) === layer && !host.decidesHandler;
  emit('enter', { name: layer.handle.name, site: site?.(), key: route && keys.get(route), handler: last });
  spyOnParts(req, 'body');
  if (!route) return;
  if (last) watchFlashes(req);
  spyOnParts(req, 'query', 'files');
  noteParts(req, 'params', 'headers');
}

/**
 * Reports text that the client will be shown on its next page.
 * @param {any} req
 */
function watchFlashes(req) {
  wrap(req, 'flash', (flash) => function (...args) {
    if (typeof args[1] === 'string') emit('flashed', { text: args[1] });
    return flash.apply(this, args);
  });
}

/**
 * @param {any[]} stack
 * @param {string} prefix
 * @returns {import('./requests.cjs').LiveRoute[]}
 */
function walk(stack, prefix, depth = 0) {
  if (depth > 20) return [];
  return stack.flatMap((layer) => {
    const note = notes.get(layer);
    const inner = note?.app ? stackOf(note.app) : layer.handle?.stack ?? (apps.includes(layer.handle) && stackOf(layer.handle));
    if (layer.route) return spellings(layer.route.path).flatMap((path) => rows(layer.route, prefix && path === '/' ? prefix : prefix + path));
    if (!Array.isArray(inner)) return [];
    return spellings(note?.mount ?? '').flatMap((mount) => walk(inner, prefix + mount.replace(/\/$/, ''), depth + 1));
  });
}

/** @param {unknown} path */
const spellings = (path) => [path].flat(Infinity).map((one) => (one instanceof RegExp ? one.source : String(one).replace(/^(?=\w)/, '/')));

/**
 * @param {any} route
 * @param {string} path
 */
function rows(route, path) {
  const named = Object.keys(route.methods).filter((method) => method !== '_all');
  const methods = named.length === 0 || named.length > 20 ? ['all'] : named;
  return methods.map((method) => {
    const layer = route.stack.findLast((/** @type {any} */ l) => l.method === method) ?? route.stack[0];
    return { framework: 'express', method, path, key: keys.get(route) ?? '', site: notes.get(layer)?.site?.() };
  });
}

tables.push((server) => {
  const attached = apps.filter((app) => servers.get(app)?.includes(server));
  // vhost keeps the apps of its hosts to itself.
  if (attached.some((app) => stackOf(app).some((/** @type {any} */ layer) => layer.name === 'vhost'))) {
    attached.push(...apps.filter((app) => !app.parent && !servers.has(app)));
  }
  if (attached.length > 0) return attached.flatMap((app) => walk(stackOf(app), ''));
  // The server's own listener may hand its requests on to an app.
  return apps.filter((app) => !app.parent && !servers.has(app)).flatMap((app) => walk(stackOf(app), '')).map((row) => ({ ...row, unattached: true }));
});

module.exports = { adopt, host };
