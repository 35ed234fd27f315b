// class-validator, on its own and in Nest's ValidationPipe.
'use strict';

const { wrap } = require('./hooks.cjs');
const { report, validating, quietly, objectOf, rule, MAX_DEPTH } = require('./validators.cjs');

/** What class-transformer knows of nested classes. @type {any} */
let nestedTypes;

/** @param {any} exported */
function adopt(exported) {
  if (Object.hasOwn(exported, 'defaultMetadataStorage') && exported.defaultMetadataStorage) {
    nestedTypes = exported.defaultMetadataStorage;
  } else if (Object.hasOwn(exported, 'ValidationPipe') && exported.ValidationPipe) {
    wrap(exported.ValidationPipe.prototype, 'transform', (transform) => function (value, about) {
      const part = { body: 'body', query: 'query', param: 'params' }[String(about?.type)];
      const closed = Boolean(this.validatorOptions?.forbidNonWhitelisted);
      if (part) report(part, () => describe(this.expectedType ?? about.metatype, closed), about.data ? [about.data] : []);
      return transform.call(this, value, about);
    });
  } else if (Object.hasOwn(exported, 'Validator') && exported.Validator?.prototype.coreValidate) {
    wrap(exported.Validator.prototype, 'coreValidate', (validate) => function (...args) {
      quietly(() => validating(args[0], () => describe(args[0].constructor, false), true));
      return validate.apply(this, args);
    });
  } else {
    return false;
  }
  return true;
}

/**
 * @param {any} target
 * @param {boolean} closed
 * @returns {any}
 */
function describe(target, closed, level = 0) {
  const storage = /** @type {any} */ (globalThis).classValidatorMetadataStorage;
  /** @type {any[]} */
  const all = typeof target === 'function' && level < MAX_DEPTH / 2 ? storage.getTargetValidationMetadatas(target, undefined, false, false) : [];
  if (all.length === 0) return undefined;
  return objectOf([...new Set(all.map((entry) => entry.propertyName))].map((name) => {
    const own = all.filter((entry) => entry.propertyName === name);
    const declared = /** @type {any} */ (Reflect).getMetadata?.('design:type', target.prototype, name);
    const rulesOf = (/** @type {boolean} */ each) => own.filter((entry) => Boolean(entry.each) === each).flatMap((entry) =>
      asRules(entry.name ?? storage.getTargetValidatorConstraints(entry.constraintCls)[0]?.name ?? '', entry.constraints ?? []));
    const nested = own.some((entry) => entry.type === 'nestedValidation')
      ? describe(nestedTypes?.findTypeMetadata(target, name)?.typeFunction() ?? declared, closed, level + 1) : undefined;
    const optional = own.some((entry) => entry.type === 'conditionalValidation');
    if (declared === Array || own.some((entry) => entry.each)) {
      return [name, { optional, type: 'array', items: nested ?? { 'x-rules': rulesOf(true) }, 'x-rules': rulesOf(false) }];
    }
    const type = [String, Number, Boolean].includes(declared) ? [[declared.name]] : [];
    return [name, { optional, ...nested, 'x-rules': [...type, ...rulesOf(false)] }];
  }), closed);
}

/**
 * @param {string} name
 * @param {any[]} constraints
 */
function asRules(name, constraints) {
  if (/^(is)?length$/i.test(name)) return [rule('min', constraints[0]), rule('max', constraints[1])];
  return [name === 'isEnum' ? rule(name, constraints[1] ?? constraints[0]) : rule(name, constraints[0])];
}

module.exports = { adopt };
