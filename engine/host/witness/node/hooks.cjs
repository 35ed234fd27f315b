// Small tools for watching a function without changing what it does.
'use strict';

/** @typedef {(this: any, ...args: any[]) => any} AnyFunction */

/**
 * Gives a stand-in the name, arity and properties that frameworks inspect.
 * @param {AnyFunction} standIn
 * @param {Function} original
 */
function disguise(standIn, original) {
  Object.defineProperty(standIn, 'name', { value: original.name });
  Object.defineProperty(standIn, 'length', { value: original.length });
  return Object.assign(standIn, original);
}

/**
 * @param {any} owner
 * @param {string} name
 * @param {(original: AnyFunction) => AnyFunction} around
 */
function wrap(owner, name, around) {
  const original = owner[name];
  if (typeof original === 'function') owner[name] = disguise(around(original), original);
}

/**
 * Returns fn with a call before it, and another for what it throws or rejects with.
 * @param {AnyFunction} fn
 * @param {(args: any[]) => void} before
 * @param {(error: unknown) => void} failed
 */
function observe(fn, before, failed) {
  /** @param {unknown} error */
  const rethrow = (error) => {
    failed(error);
    throw error;
  };
  return disguise(function (...args) {
    before(args);
    try {
      const result = fn.apply(this, args);
      return result instanceof Promise ? result.catch(rethrow) : result;
    } catch (error) {
      return rethrow(error);
    }
  }, fn);
}

module.exports = { disguise, wrap, observe };
