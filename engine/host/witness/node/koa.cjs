// Koa, with @koa/router or koa-router.
'use strict';

const { resume, emit, emitError, callSite } = require('./events.cjs');
const { wrap, observe } = require('./hooks.cjs');
const { tables } = require('./requests.cjs');
const { spyOnParts } = require('./spy.cjs');

/** Routers whose routes() was called. @type {Set<any>} */
const routers = new Set();
/** Routers mounted inside another, which lists their routes with its prefix. @type {WeakSet<object>} */
const nested = new WeakSet();
/** @type {WeakSet<object>} */
const watched = new WeakSet();
/** @param {unknown} error */
const escaped = (error) => emitError('escaped', error);

/** @param {any} exported */
function adopt(exported) {
  const { prototype } = exported.default ?? exported;
  if (!prototype || watched.has(prototype)) return false;
  if (prototype.createContext && prototype.handleRequest) adoptApplication(prototype);
  else if (prototype.routes && prototype.allowedMethods) adoptRouter(prototype);
  else return false;
  watched.add(prototype);
  return true;
}

/** @param {any} prototype */
function adoptApplication(prototype) {
  // What fails while Koa writes the answer has passed through no middleware.
  wrap(prototype, 'handleRequest', (handle) => function (context, ...rest) {
    wrap(context, 'onerror', (onerror) => function (error) {
      if (error) resume(context.req, () => escaped(error));
      return onerror.call(this, error);
    });
    return handle.call(this, context, ...rest);
  });
  wrap(prototype, 'use', (use) => function (fn) {
    if (fn?.router) routers.add(fn.router);
    if (typeof fn !== 'function' || fn.router || fn.constructor.name === 'GeneratorFunction') return use.call(this, fn);
    const site = callSite();
    return use.call(this, observe(fn, () => emit('enter', { name: fn.name, site: site() }), escaped));
  });
}

/**
 * Finds routers that reach the app inside composed middleware.
 * @param {any} prototype
 */
function adoptRouter(prototype) {
  wrap(prototype, 'routes', (routes) => function () {
    routers.add(this);
    return routes.call(this);
  });
  wrap(prototype, 'use', (use) => function (...args) {
    for (const arg of args) if (arg?.router) nested.add(arg.router);
    return use.apply(this, args);
  });
}

/**
 * @param {any} layer
 * @param {string} key
 */
function watchLayer(layer, key) {
  if (watched.has(layer)) return;
  watched.add(layer);
  layer.stack = layer.stack.map((/** @type {any} */ fn, /** @type {number} */ i, /** @type {any[]} */ chain) =>
    observe(fn, ([context]) => {
      emit('enter', { name: fn.name, key, handler: i === chain.length - 1 });
      spyOnParts(context?.request, 'body', 'files');
    }, escaped));
}

tables.push(() => [...routers].filter((router) => !nested.has(router)).flatMap((router) => router.stack).flatMap((layer) => {
  if (layer.methods.length === 0) return [];
  const path = layer.path.source ?? layer.path;
  watchLayer(layer, `koa ${path}`);
  const methods = layer.methods.length > 20 ? ['all'] : layer.methods;
  return methods.map((/** @type {string} */ method) => ({ framework: 'koa', method, path, key: `koa ${path}` }));
}));

module.exports = { adopt };
