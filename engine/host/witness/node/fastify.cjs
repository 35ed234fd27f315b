// Fastify 3 to 5, which announce each instance on a diagnostics channel.
'use strict';

const { channel } = require('node:diagnostics_channel');
const { inline } = require('./ajv.cjs');
const { resume, emit, emitError, callSite } = require('./events.cjs');
const { host } = require('./express.cjs');
const { disguise, wrap, observe } = require('./hooks.cjs');
const { tables } = require('./requests.cjs');
const { spyOnParts } = require('./spy.cjs');
const { report } = require('./validators.cjs');

// Held here, since a channel with no other reference may be collected.
const initialization = channel('fastify.initialization');

function install() {
  initialization.subscribe((/** @type {any} */ { fastify }) => adoptInstance(fastify));
}

/**
 * Names the version, host or other constraint under which a route is served.
 * @param {any} route
 */
const variantOf = (route) => Object.entries(route.constraints ?? {}).map(([name, value]) => `${name} ${value}`).join(', ');

/**
 * Fastify only logs what an onResponse hook throws.
 * @param {import('./hooks.cjs').AnyFunction} hook
 */
function watchLateHook(hook) {
  return disguise(function (request, ...rest) {
    const failed = (/** @type {unknown} */ error) => resume(request.raw, () => emitError('escaped', error));
    return observe(hook, () => {}, failed).call(this, request, ...rest);
  }, hook);
}

/** @param {any} fastify */
function adoptInstance(fastify) {
  /** @type {{methods: string[], path: string, key: string, variant: string, site: () => string}[]} */
  const routes = [];
  /** Which variant of a path will run is known only once its handler begins. @type {Map<string, string>} */
  const firstKeys = new Map();
  fastify.addHook('onRoute', (/** @type {any} */ route) => {
    const { url: path, handler } = route;
    const site = callSite();
    const methods = [route.method].flat();
    const variant = variantOf(route);
    const key = `fastify ${path} ${variant}`;
    if (!variant || !firstKeys.has(path)) firstKeys.set(path, key);
    routes.push({ methods: methods.length > 6 ? ['all'] : methods, path, key, variant, site });
    if (route.onResponse) route.onResponse = [route.onResponse].flat().map(watchLateHook);
    const watched = observe(handler, ([request]) => {
      emit('enter', { name: handler.name, site: site(), key, handler: !host.decidesHandler });
      spyOnParts(request, 'query', 'body');
    }, (error) => emitError('escaped', error));
    route.handler = disguise(function (...args) {
      return resume(args[0]?.raw, () => watched.apply(this, args));
    }, handler);
  });
  fastify.addHook('onRequest', (/** @type {any} */ request, /** @type {any} */ _reply, /** @type {() => void} */ done) => {
    const path = request.routeOptions?.url ?? request.routerPath;
    if (path) emit('enter', { key: firstKeys.get(path) });
    reportSchemas(request);
    done();
  });
  wrap(fastify, 'addHook', (add) => function (name, hook) {
    return add.call(this, name, name === 'onResponse' && typeof hook === 'function' ? watchLateHook(hook) : hook);
  });
  fastify.addHook('onError', (/** @type {any} */ _request, /** @type {any} */ _reply, /** @type {unknown} */ error, /** @type {() => void} */ done) => {
    emitError('escaped', error);
    done();
  });
  tables.push((server) => (server !== fastify.server ? [] : routes.flatMap(({ methods, path, key, variant, site }) =>
    methods.map((method) => ({ framework: 'fastify', method, path, key, variant, site: site() })))));
}

/**
 * A schema of Zod or Joi is reported when it runs.
 * @param {any} request
 */
function reportSchemas(request) {
  for (const [key, part] of Object.entries({ body: 'body', querystring: 'query', params: 'params', headers: 'headers' })) {
    report(part, () => {
      const schema = (request.routeOptions?.schema ?? request.routeSchema ?? request.context?.schema)?.[key];
      if (!schema || schema.safeParse || schema.validate) return undefined;
      return inline(schema.content?.['application/json']?.schema ?? schema, (id) => request.server.getSchema(id));
    });
  }
}

module.exports = { install };
