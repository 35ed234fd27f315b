// Loaded into every Node process of the app under test, npm and watchers too.
// It reports what no outside probe can see, and changes nothing but the port.
'use strict';

if (process.env.REPROBE_WITNESS && require('node:worker_threads').isMainThread) {
  const Module = require('node:module');

  process.setSourceMapsEnabled?.(true);
  require('./failures.cjs').install();
  require('./network.cjs').install();
  require('./requests.cjs').install();
  require('./fastify.cjs').install();

  // Frameworks are known by the shape of their exports: under ESM a module's name is lost.
  const adapters = ['express', 'koa', 'hono', 'nest'].map((name) => require(`./${name}.cjs`));
  const seen = new WeakSet();
  require('./hooks.cjs').wrap(Module, '_load', (load) => function (request, ...rest) {
    const exported = load.call(this, request, ...rest);
    if (Object(exported) === exported && /express|koa|hono|exceptions-handler|interceptors-consumer/.test(request) && !seen.has(exported)) {
      try {
        if (adapters.some((adapter) => adapter.adopt(exported))) seen.add(exported);
      } catch {
        // An unknown version stays unwitnessed, which the report admits.
      }
    }
    return exported;
  });
}
