// Joi and Yup, which both describe their own schemas.
'use strict';

const { wrap } = require('./hooks.cjs');
const { validating, quietly, objectOf, rule, MAX_DEPTH } = require('./validators.cjs');

/** @param {any} exported */
function adopt(exported) {
  if (Object.hasOwn(exported, 'entryAsync') && Object.hasOwn(exported, 'entry')) {
    for (const name of ['entry', 'entryAsync']) {
      wrap(exported, name, (entry) => function (value, schema, options) {
        quietly(() => validating(value, () => fromJoi(schema.describe(), { ...options })));
        return entry.call(this, value, schema, options);
      });
    }
    return true;
  }
  if (!Object.hasOwn(exported, 'ObjectSchema') || !Object.hasOwn(exported, 'reach')) return false;
  for (const name of ['validate', 'validateSync']) {
    wrap((exported.Schema ?? exported.BaseSchema ?? exported.mixed).prototype, name, (validate) => function (...args) {
      quietly(() => /object|array/.test(this.type) && !args[1]?.path && validating(args[0], () => fromYup(this.describe()), true));
      return validate.apply(this, args);
    });
  }
  return true;
}

/**
 * @param {any} described
 * @param {{allowUnknown?: boolean, stripUnknown?: unknown, presence?: string}} inherited
 * @returns {any}
 */
function fromJoi({ type, flags = {}, rules = [], keys, items, allow = [], matches, preferences }, inherited, level = 0) {
  if (level > MAX_DEPTH) return {};
  const options = { ...inherited, ...preferences };
  const inner = (/** @type {any} */ of) => fromJoi(of, options, level + 1);
  const optional = (flags.presence ?? options.presence) !== 'required';
  if (keys) {
    const allowed = Object.entries(keys).filter(([, key]) => key.flags?.presence !== 'forbidden');
    return { ...objectOf(allowed.map(([name, key]) => [name, inner(key)]), !(flags.unknown || options.allowUnknown || options.stripUnknown)), optional };
  }
  const sameAs = allow.find((/** @type {any} */ value) => value?.ref)?.ref.path.at(-1);
  return {
    optional,
    items: items && inner(items[0]),
    anyOf: matches?.map((/** @type {any} */ match) => inner(match.schema ?? match.then ?? {})),
    enum: flags.only ? allow.filter((/** @type {unknown} */ value) => typeof value !== 'object') : undefined,
    default: typeof flags.default === 'function' ? undefined : flags.default,
    'x-rules': [[type === 'date' ? 'datetime' : type], rule('equalTo', sameAs), ...rules.map(joiRule)],
  };
}

/** @param {{name: string, args?: any}} described */
function joiRule({ name, args = {} }) {
  if (name === 'pattern') return args.options?.invert ? [] : rule(name, args.regex.slice(1, args.regex.lastIndexOf('/')));
  return name === 'unique' ? [] : rule(args.sign ?? name, args.limit);
}

/**
 * @param {any} described
 * @returns {any}
 */
function fromYup({ type, fields, innerType, tests = [], oneOf = [], optional }, level = 0) {
  if (level > MAX_DEPTH) return {};
  const isOptional = optional !== false && !tests.some((/** @type {any} */ test) => test.name === 'required');
  if (fields) {
    const object = objectOf(Object.entries(fields).map(([name, field]) => [name, fromYup(field, level + 1)]));
    // An absent object is taken for an empty one.
    return { ...object, optional: isOptional && object.required.length === 0 };
  }
  /** @param {{name: string, params?: any}} test */
  const yupRule = ({ name, params = {} }) => {
    const [key, limit] = Object.entries(params)[0] ?? [];
    return /^(min|max|length|matches)$/.test(name) ? rule(key ?? name, limit) : [name];
  };
  return {
    optional: isOptional,
    items: innerType && fromYup(innerType, level + 1),
    enum: oneOf.filter((/** @type {unknown} */ value) => typeof value !== 'object'),
    'x-rules': [[type === 'date' ? 'datetime' : type], rule('equalTo', oneOf.find((/** @type {any} */ value) => value?.key)?.key), ...tests.map(yupRule)],
  };
}

module.exports = { adopt };
