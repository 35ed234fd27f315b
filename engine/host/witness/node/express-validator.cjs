// express-validator 6 and 7, and Multer: middleware that names the fields that it wants.
'use strict';

const { serving } = require('./events.cjs');
const { wrap, disguise } = require('./hooks.cjs');
const { report, rule } = require('./validators.cjs');

/** The rules of each chain, by its builder, which keeps only nameless functions. @type {WeakMap<object, any[][]>} */
const chains = new WeakMap();

/** @param {any} exported */
function adopt(exported) {
  if (Object.hasOwn(exported, 'ValidatorsImpl') && exported.ValidatorsImpl) noteRules(exported.ValidatorsImpl.prototype);
  else if (Object.hasOwn(exported, 'ContextRunnerImpl') && exported.ContextRunnerImpl) watchChains(exported.ContextRunnerImpl.prototype);
  else if (typeof exported === 'function' && exported.MulterError) watchUploads(Object.getPrototypeOf(exported()));
  else return false;
  return true;
}

/** @param {any} prototype */
function noteRules(prototype) {
  let nested = false;
  for (const name of Object.getOwnPropertyNames(prototype).filter((method) => /^(is[A-Z]|exists|notEmpty|matches|equals)/.test(method))) {
    wrap(prototype, name, (add) => function (...args) {
      if (nested) return add.apply(this, args);
      const negated = this.negateNext && name === 'isEmpty' ? [['notEmpty']] : [];
      chains.set(this.builder, [...chains.get(this.builder) ?? [], ...this.negateNext ? negated : [rule(name, args[0])]]);
      nested = true;
      try {
        return add.apply(this, args);
      } finally {
        nested = false;
      }
    });
  }
}

/** @param {any} prototype */
function watchChains(prototype) {
  wrap(prototype, 'run', (run) => function (...args) {
    const { fields = [], locations = [], optional } = this.builderOrContext ?? {};
    const rules = chains.get(this.builderOrContext) ?? [];
    const presence = optional ? [['optional']] : rules.length > 0 ? [['required']] : [];
    const part = locations.length === 1 ? locations[0] : serving.getStore()?.isWrite ? 'body' : 'query';
    for (const field of fields.filter(Boolean)) {
      const path = String(field).split(/[.[\]]+/).filter(Boolean).map((key) => (/^(\*|\d+)$/.test(key) ? '[]' : key));
      const name = path.pop() ?? '';
      const schema = { 'x-rules': [...rules, ...presence] };
      report(part, () => (name === '[]' ? { items: schema } : { properties: { [name]: schema } }), path);
    }
    return run.apply(this, args);
  });
}

/** @param {any} prototype */
function watchUploads(prototype) {
  wrap(prototype, '_makeMiddleware', (make) => function (/** @type {{name: string}[]} */ fields, strategy) {
    const middleware = make.call(this, fields, strategy);
    const file = strategy === 'ARRAY' ? { items: { type: 'file' } } : { type: 'file' };
    return disguise(function (...args) {
      report('files', () => ({ properties: Object.fromEntries(fields.map(({ name }) => [name, { ...file, 'x-rules': [] }])) }));
      return middleware.apply(this, args);
    }, middleware);
  });
}

module.exports = { adopt };
