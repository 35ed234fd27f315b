// Reports the errors that the app catches itself. The debugger costs milliseconds
// a throw, so Reprobe asks for it only where an answer needs explaining.
'use strict';

const { emitError, isAppFrame } = require('./events.cjs');

const MAX_CAUGHT = 30;

/** @type {import('./events.cjs').Served | undefined} */
let watched;
let counts = { caught: 0, internal: 0 };
/** @type {import('node:inspector').Session | undefined} */
let session;

/** @param {import('./events.cjs').Served | undefined} request */
function watchThrows(request) {
  const was = watched;
  watched = request;
  counts = { caught: 0, internal: 0 };
  if (!request === !was) return;
  try {
    session ??= openDebugger();
    session.post('Debugger.setPauseOnExceptions', { state: request ? 'all' : 'none' });
  } catch {
    watched = undefined;
  }
}

const watching = () => watched !== undefined;

/** @param {any} error */
const passedThroughApp = (error) => String(error?.stack).split('\n').some(isAppFrame);

/**
 * @param {unknown} error
 * @param {boolean} reachedApp
 */
function report(error, reachedApp) {
  const how = reachedApp || passedThroughApp(error) ? 'caught' : 'internal';
  if (watched && counts[how]++ < MAX_CAUGHT) emitError(how, error, watched, { inLibrary: !reachedApp });
}

function openDebugger() {
  const opened = new (require('node:inspector').Session)();
  const appScripts = new Set();
  /** @type {unknown} */
  let latest;
  /** A library's throw, until the next pause shows whose catch took it. @type {unknown} */
  let inFlight;
  Object.defineProperty(globalThis, Symbol.for('reprobe.caught'), { value: (/** @type {unknown} */ error) => { latest = error; } });
  opened.connect();
  opened.on('Debugger.scriptParsed', ({ params }) => {
    if (params.url.startsWith('file:') ? isAppFrame(decodeURI(params.url)) : isAppFrame(params.url)) appScripts.add(params.scriptId);
  });
  opened.on('Debugger.paused', ({ params }) => {
    const inApp = appScripts.has(params.callFrames[0]?.location.scriptId);
    const objectId = /** @type {any} */ (params.data)?.objectId;
    if (inFlight) report(inFlight, inApp && !objectId);
    inFlight = undefined;
    if (watched && objectId) {
      opened.post('Runtime.callFunctionOn', { objectId, functionDeclaration: 'function () { globalThis[Symbol.for("reprobe.caught")](this) }' });
      // Where a rejection ends up cannot be seen, so it is the app's if the app asked for the work.
      if (inApp || params.reason !== 'exception') report(latest, inApp || passedThroughApp(latest));
      else inFlight = latest;
    }
    opened.post(inFlight ? 'Debugger.stepInto' : 'Debugger.resume');
  });
  opened.post('Debugger.enable');
  return opened;
}

module.exports = { watchThrows, watching };
