// Loaded into every Node process of the app under test, npm and watchers too.
// It reports what no outside probe can see, and changes nothing but the port.
'use strict';

if (process.env.REPROBE_WITNESS && require('node:worker_threads').isMainThread) {
  const Module = require('node:module');

  process.setSourceMapsEnabled?.(true);
  require('./coverage.cjs').install();
  require('./failures.cjs').install();
  require('./network.cjs').install();
  require('./requests.cjs').install();
  require('./fastify.cjs').install();

  // Frameworks are known by the shape of their exports: under ESM a module's name is lost.
  const adapters = ['express', 'koa', 'hono', 'nest'].map((name) => require(`./${name}.cjs`));
  let wanted = /express|koa|hono|exceptions-handler|interceptors-consumer/;
  if (require('./events.cjs').settings.reads) {
    require('./spy.cjs').install();
    require('./zod.cjs').install();
    adapters.push(...['joi', 'ajv', 'class-validator', 'express-validator'].map((name) => require(`./${name}.cjs`)));
    wanted = new RegExp(`${wanted.source}|yup|ajv|multer|/[vV]alidator$|validation\\.pipe|/storage$|(validators|runner)-impl`);
  }
  const seen = new WeakSet();
  require('./hooks.cjs').wrap(Module, '_load', (load) => function (request, ...rest) {
    const exported = load.call(this, request, ...rest);
    if (Object(exported) === exported && wanted.test(request) && !seen.has(exported)) {
      try {
        if (adapters.some((adapter) => adapter.adopt(exported))) seen.add(exported);
      } catch {
        // An unknown version stays unwitnessed, which the report admits.
      }
    }
    return exported;
  });
}
