// Reports the lines of the app's own source that ran, from V8's block coverage.
'use strict';

const { emit } = require('./events.cjs');
const { isOwnScript, pointsOf } = require('./lines.cjs');

/** Programs that start or build an app, and serve nothing. */
const TOOL = /[\\/](npm|npx|yarn|pnpm|corepack|tsc|nodemon)(-cli)?(\.c?js)?$/;

/** @typedef {import('node:inspector').Profiler.ScriptCoverage} ScriptCoverage */
/** @typedef {{points: import('./lines.cjs').Point[], functions: Map<string, {startOffset: number, endOffset: number}>}} Script */
/** @type {Map<string, Script>} */
const scripts = new Map();
/** @type {import('node:inspector').Session | undefined} */
let session;

function install() {
  if (TOOL.test(process.argv[1] ?? '')) return;
  try {
    session = new (require('node:inspector').Session)();
    session.connect();
    session.post('Profiler.enable');
    // Without counts, V8 reports a function only the first time that it runs.
    session.post('Profiler.startPreciseCoverage', { callCount: true, detailed: true });
  } catch {
    session = undefined;
  }
}

/**
 * The inspector answers at once on its own thread.
 * @param {string} method
 * @param {object} [params]
 * @returns {any}
 */
function ask(method, params) {
  let answer;
  session?.post(method, params, (_error, result) => { answer = result; });
  return answer;
}

/** Reports the lines that ran since the last call, and says whether it could. */
function report() {
  const taken = ask('Profiler.takePreciseCoverage');
  if (!taken) return false;
  let debugging = false;
  /** @param {string} scriptId */
  const compiledSource = (scriptId) => {
    debugging ||= Boolean(ask('Debugger.enable'));
    return ask('Debugger.getScriptSource', { scriptId })?.scriptSource ?? '';
  };
  try {
    for (const coverage of /** @type {ScriptCoverage[]} */ (taken.result).filter(({ url }) => isOwnScript(url))) {
      const script = scripts.get(coverage.scriptId) ?? { points: pointsOf(coverage, compiledSource), functions: new Map() };
      scripts.set(coverage.scriptId, script);
      emitLines('lines', pointsThatRan(script, coverage));
    }
    return true;
  } catch {
    return false;
  } finally {
    if (debugging) ask('Debugger.disable');
  }
}

/** Reports the lines that could run. */
function reportExecutable() {
  const reported = report();
  for (const { points } of scripts.values()) emitLines('executable', points);
  return reported;
}

/**
 * @param {Script} script
 * @param {ScriptCoverage} coverage
 */
function pointsThatRan({ points, functions }, coverage) {
  // V8 leaves out a function that did not run when the one around it was not called again, as after an await.
  const idle = new Map(functions);
  for (const { ranges: [{ startOffset, endOffset }] } of coverage.functions) {
    functions.set(`${startOffset} ${endOffset}`, { startOffset, endOffset });
    idle.delete(`${startOffset} ${endOffset}`);
  }
  const ranges = [...[...idle.values()].map((range) => ({ ...range, count: 0 })), ...coverage.functions.flatMap(rangesOf)];
  ranges.sort((a, b) => a.startOffset - b.startOffset || b.endOffset - a.endOffset);
  /** The ranges around the current point, innermost last. @type {typeof ranges} */
  const open = [];
  let next = 0;
  return points.filter(({ offset }) => {
    while (next < ranges.length && ranges[next].startOffset <= offset) open.push(ranges[next++]);
    while (open.length > 0 && open[open.length - 1].endOffset <= offset) open.pop();
    return open.length > 0 && open[open.length - 1].count > 0;
  });
}

/**
 * Code from eval or a compile cache may have no counters, and then only its start is known to have run.
 * @param {import('node:inspector').Profiler.FunctionCoverage} coverage
 */
function rangesOf({ isBlockCoverage, ranges }) {
  const [whole] = ranges;
  return isBlockCoverage ? ranges : [{ ...whole, count: 0 }, { ...whole, endOffset: whole.startOffset + 1 }];
}

/**
 * @param {string} event
 * @param {import('./lines.cjs').Point[]} points
 */
function emitLines(event, points) {
  /** @type {Map<string, Set<number>>} */
  const files = new Map();
  for (const { file, line } of points) files.set(file, (files.get(file) ?? new Set()).add(line));
  for (const [file, lines] of files) emit(event, { file, lines: [...lines] }, null);
}

module.exports = { install, report, reportExecutable };
