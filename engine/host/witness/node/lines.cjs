// Finds the code in a script, and the line of the app's source that each piece came from.
'use strict';

const fs = require('node:fs');
const { findSourceMap } = require('node:module');
const path = require('node:path');
const { fileURLToPath } = require('node:url');
const { settings } = require('./events.cjs');

/** @typedef {{offset: number, file: string, line: number}} Point */

const TOKEN = new RegExp([
  /\/\/.*|\/\*[^]*?\*\/|^#!.*/,
  /(?<=[=(,:;!&|?{[] *|return )\/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\[\n])+\//,
  /'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*"|`(?:\\[^]|[^`\\])*`/,
  /[\p{L}\d_$]+|\n/u,
].map((part) => part.source).join('|'), 'gu');
/** A line with no more than a comment, a bracket or one of these words has nothing to run. */
const NOT_CODE = /^(\/[/*]|#!|\n|(else|try|finally|do)$)/;

/** @param {string} url */
const pathOf = (url) => (url.startsWith('file:') ? fileURLToPath(url) : url);

/** @param {string} file */
function ownFile(file) {
  const relative = path.isAbsolute(file) ? path.relative(settings.root, file) : '..';
  return /^\.\.|(^|\/)(node_modules|\.next)\//.test(relative) ? undefined : relative;
}

/** @param {string} url */
function isOwnScript(url) {
  if (url.includes('node_modules') || url.startsWith('node:')) return false;
  return url.startsWith('webpack-internal:') || pathOf(url).startsWith(settings.root + path.sep);
}

/**
 * @param {import('node:inspector').Profiler.ScriptCoverage} coverage
 * @param {(scriptId: string) => string} compiledSource
 * @returns {Point[]}
 */
function pointsOf({ url, scriptId, functions }, compiledSource) {
  const script = pathOf(url);
  const onDisk = fs.existsSync(script) ? fs.readFileSync(script, 'utf8') : '';
  // Webpack's bundle for development holds each module as a text to eval, which is then a script of its own.
  if (onDisk.includes('sourceURL=webpack-internal:') && script.includes('/.next/')) return [];
  // A loader may have compiled the file on its way in.
  const source = onDisk.length === functions[0].ranges[0].endOffset ? onDisk : compiledSource(scriptId);
  const place = placer(script, findSourceMap(url) ?? findSourceMap(script), source.split('\n').length === onDisk.split('\n').length);
  /** @type {Point[]} */
  const points = [];
  let line = 0;
  let lineStart = 0;
  for (const { 0: token, index = 0 } of source.matchAll(TOKEN)) {
    const isCode = !NOT_CODE.test(token);
    for (let at = 0; at >= 0;) {
      const origin = isCode && place(line, index + at - lineStart);
      if (origin) points.push({ offset: index + at, ...origin });
      at = token.indexOf('\n', at) + 1 || -1;
      if (at > 0) [line, lineStart] = [line + 1, index + at];
    }
  }
  return points;
}

/**
 * @param {string} script
 * @param {import('node:module').SourceMap | undefined} map
 * @param {boolean} linesKept
 * @returns {(line: number, column: number) => {file: string, line: number} | undefined}
 */
function placer(script, map, linesKept) {
  if (!map) {
    const file = linesKept ? ownFile(script) : undefined;
    return (line) => (file ? { file, line: line + 1 } : undefined);
  }
  /** @type {Map<string, string | undefined>} */
  const files = new Map();
  return (line, column) => {
    const { generatedLine, originalSource, originalLine } = /** @type {any} */ (map.findEntry(line, column));
    // What a compiler added has no entry of its own.
    if (generatedLine !== line || !originalSource) return undefined;
    if (!files.has(originalSource)) files.set(originalSource, sourceFile(originalSource));
    const file = files.get(originalSource);
    return file ? { file, line: originalLine + 1 } : undefined;
  };
}

/** @param {string} source */
function sourceFile(source) {
  const file = path.resolve(pathOf(source).replace(/^webpack:\/\/[^/]*\//, ''));
  return fs.existsSync(file) ? ownFile(file) : undefined;
}

module.exports = { isOwnScript, pointsOf };
