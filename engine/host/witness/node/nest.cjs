// NestJS runs its guards and exception filters inside one Express or Fastify handler.
'use strict';

const { emit, emitError } = require('./events.cjs');
const { host } = require('./express.cjs');
const { wrap } = require('./hooks.cjs');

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

module.exports = { adopt };
