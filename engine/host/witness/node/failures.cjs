// Reports errors that kill the process, that are logged, or that the app catches itself.
'use strict';

const { serving, emit, emitError, isAppFrame } = require('./events.cjs');
const { wrap } = require('./hooks.cjs');

const MAX_CAUGHT = 30;

function install() {
  // A deep framework stack would otherwise push the app's own frames out.
  Error.stackTraceLimit = Math.max(Error.stackTraceLimit, 30);
  process.on('uncaughtExceptionMonitor', (error) => emitError('fatal', error));
  wrap(process, 'emit', (original) => function (name, ...args) {
    if (name === 'unhandledRejection') emitError('escaped', args[0]);
    return original.call(this, name, ...args);
  });
  wrap(process, 'exit', (exit) => function (...args) {
    emit('exit', { code: Number(args[0] ?? process.exitCode ?? 0), site: new Error().stack?.split('\n').find(isAppFrame)?.trim() });
    return exit.apply(this, args);
  });
  for (const level of ['error', 'warn', 'log']) {
    wrap(console, level, (log) => function (...args) {
      const error = serving.getStore() && args.find((arg) => arg instanceof Error);
      if (error) emitError('logged', error);
      return log.apply(this, args);
    });
  }
}

/** @type {import('./events.cjs').Served | undefined} */
let watched;
let caught = 0;
/** @type {import('node:inspector').Session | undefined} */
let session;

/**
 * Reports every throw during one request. The debugger costs milliseconds a
 * throw, so Reprobe asks for it only when it replays a crash.
 * @param {import('./events.cjs').Served | undefined} request
 */
function watchThrows(request) {
  const was = watched;
  watched = request;
  caught = 0;
  if (!request === !was) return;
  try {
    session ??= openDebugger();
    session.post('Debugger.setPauseOnExceptions', { state: request ? 'all' : 'none' });
  } catch {
    watched = undefined;
  }
}

const watching = () => watched !== undefined;

function openDebugger() {
  const opened = new (require('node:inspector').Session)();
  Object.defineProperty(globalThis, Symbol.for('reprobe.caught'), {
    /** @param {any} error */
    value(error) {
      if (String(error?.stack).split('\n').some(isAppFrame) && caught++ < MAX_CAUGHT) emitError('caught', error, watched);
    },
  });
  opened.connect();
  opened.on('Debugger.paused', ({ params }) => {
    const objectId = /** @type {any} */ (params.data)?.objectId;
    if (watched && objectId) {
      opened.post('Runtime.callFunctionOn', {
        objectId,
        functionDeclaration: 'function () { globalThis[Symbol.for("reprobe.caught")](this) }',
      });
    }
    opened.post('Debugger.resume');
  });
  opened.post('Debugger.enable');
  return opened;
}

module.exports = { install, watchThrows, watching };
