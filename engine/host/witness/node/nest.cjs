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
    // Interceptors are the first thing that runs once the guards have let a request in.
    wrap(exported.InterceptorsConsumer.prototype, 'intercept', (intercept) => function (...args) {
      emit('enter', { name: args[3]?.name, handler: true });
      return intercept.apply(this, args);
    });
    return true;
  }
  return false;
}

module.exports = { adopt };
