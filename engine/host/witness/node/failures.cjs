// Reports errors that kill the process, that nothing handles, or that are logged.
'use strict';

const { serving, emit, emitError, isAppFrame } = require('./events.cjs');
const { wrap } = require('./hooks.cjs');

/** @param {unknown} error */
const unhandled = (error) => emitError('escaped', error, serving.getStore(), { unhandled: true });

/** Hono only logs what the writer of a stream throws. */
const isHonosWord = () => /\/node_modules\/hono\/.*streaming/.test(String(new Error().stack).split('\n')[3] ?? '');

function install() {
  // A deep framework stack would otherwise push the app's own frames out.
  Error.stackTraceLimit = Math.max(Error.stackTraceLimit, 30);
  process.on('uncaughtExceptionMonitor', (error) => {
    if (process.listenerCount('uncaughtException') > 0) unhandled(error);
    else emitError('fatal', error);
  });
  wrap(process, 'emit', (original) => function (name, ...args) {
    if (name === 'unhandledRejection') unhandled(args[0]);
    return original.call(this, name, ...args);
  });
  wrap(process, 'exit', (exit) => function (...args) {
    emit('exit', { code: Number(args[0] ?? process.exitCode ?? 0), site: new Error().stack?.split('\n').find(isAppFrame)?.trim() });
    return exit.apply(this, args);
  });
  for (const level of ['error', 'warn', 'log']) {
    wrap(console, level, (log) => function (...args) {
      const error = serving.getStore() && args.find((arg) => arg instanceof Error);
      if (error) emitError(isHonosWord() ? 'escaped' : 'logged', error);
      return log.apply(this, args);
    });
  }
}

module.exports = { install };
