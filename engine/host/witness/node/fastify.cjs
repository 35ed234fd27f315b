// Fastify 3 to 5, which announce each instance on a diagnostics channel.
'use strict';

const { channel } = require('node:diagnostics_channel');
const { settings, resume, emit, emitError, callSite, spyOnQuery } = require('./events.cjs');
const { host } = require('./express.cjs');
const { disguise, observe } = require('./hooks.cjs');
const { tables } = require('./requests.cjs');

// Held here, since a channel with no other reference may be collected.
const initialization = channel('fastify.initialization');

function install() {
  initialization.subscribe((/** @type {any} */ { fastify }) => adoptInstance(fastify));
}

/** @param {any} fastify */
function adoptInstance(fastify) {
  /** @type {{methods: string[], path: string, site: () => string}[]} */
  const routes = [];
  fastify.addHook('onRoute', (/** @type {any} */ route) => {
    const { url: path, handler } = route;
    const site = callSite();
    const methods = [route.method].flat();
    routes.push({ methods: methods.length > 6 ? ['all'] : methods, path, site });
    const watched = observe(handler, ([request]) => {
      emit('enter', { name: handler.name, site: site(), key: `fastify ${path}`, handler: !host.decidesHandler });
      if (settings.reads) request.query = spyOnQuery(request.query);
    }, (error) => emitError('escaped', error));
    route.handler = disguise(function (...args) {
      return resume(args[0]?.raw, () => watched.apply(this, args));
    }, handler);
  });
  fastify.addHook('onRequest', (/** @type {any} */ request, /** @type {any} */ _reply, /** @type {() => void} */ done) => {
    const path = request.routeOptions?.url ?? request.routerPath;
    if (path) emit('enter', { key: `fastify ${path}` });
    done();
  });
  fastify.addHook('onError', (/** @type {any} */ _request, /** @type {any} */ _reply, /** @type {unknown} */ error, /** @type {() => void} */ done) => {
    emitError('escaped', error);
    done();
  });
  tables.push((server) => (server !== fastify.server ? [] : routes.flatMap(({ methods, path, site }) =>
    methods.map((method) => ({ framework: 'fastify', method, path, key: `fastify ${path}`, site: site() })))));
}

module.exports = { install };
