// NestJS runs its guards and exception filters inside one Express or Fastify handler.
'use strict';

const fs = require('node:fs');
const path = require('node:path');
const { createRequire } = require('node:module');
const { emit, emitError } = require('./events.cjs');
const { host } = require('./express.cjs');
const { wrap } = require('./hooks.cjs');
const { tables } = require('./requests.cjs');

/** @param {any} exported */
function adopt(exported) {
  if (Object.hasOwn(exported, 'ExceptionsHandler') && exported.ExceptionsHandler) {
    wrap(exported.ExceptionsHandler.prototype, 'next', (next) => function (error, ...rest) {
      emitError('escaped', error);
      return next.call(this, error, ...rest);
    });
    return true;
  }
  if (Object.hasOwn(exported, 'InterceptorsConsumer') && exported.InterceptorsConsumer) {
    host.decidesHandler = true;
    wrap(exported.InterceptorsConsumer.prototype, 'intercept', (intercept) => function (...args) {
      watchHandler(args[3]);
      return intercept.apply(this, args);
    });
    return true;
  }
  return false;
}

/**
 * Pipes may still refuse a request after the interceptors. The method cannot be
 * wrapped, since Nest keeps its metadata on it, but Nest starts it with apply.
 * @param {Function} method
 */
function watchHandler(method) {
  if (typeof method !== 'function' || Object.hasOwn(method, 'apply')) return;
  Reflect.defineProperty(method, 'apply', {
    configurable: true,
    writable: true,
    value(/** @type {unknown} */ controller, /** @type {unknown[]} */ args) {
      emit('enter', { name: method.name, handler: true });
      return Reflect.apply(method, controller, args ?? []);
    },
  });
}

/** A Nest of ES modules never passes through require(). Once it serves, asking for its files brings them to adopt. */
function requireModules() {
  if (host.decidesHandler || !('getMetadata' in Reflect)) return [];
  const fromApp = createRequire(path.resolve(process.argv[1] ?? 'app'));
  try {
    const core = path.dirname(fromApp.resolve('@nestjs/core'));
    if (JSON.parse(fs.readFileSync(path.join(core, 'package.json'), 'utf8')).type !== 'module') return [];
    fromApp(path.join(core, 'exceptions/exceptions-handler.js'));
    fromApp(path.join(core, 'interceptors/interceptors-consumer.js'));
  } catch {
    // This app has no Nest.
  }
  return [];
}
tables.push(requireModules);

module.exports = { adopt };
