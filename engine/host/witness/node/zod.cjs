// Zod 3 and 4. As ES modules or in a bundle they never pass through require(),
// so each is known by something that its constructors do.
'use strict';

const { serving } = require('./events.cjs');
const { wrap } = require('./hooks.cjs');
const { validating, quietly, objectOf, rule, MAX_DEPTH } = require('./validators.cjs');

function install() {
  // Zod 3 gives each object schema this old alias.
  Object.defineProperty(Object.prototype, 'nonstrict', {
    configurable: true,
    set(value) {
      Object.defineProperty(this, 'nonstrict', { value, writable: true, enumerable: true, configurable: true });
      if (typeof this._getType === 'function') adopt3(this);
    },
  });
  // Zod 4 defines this on each schema. Bound, the function still looks native to those who check.
  const define = Object.defineProperty;
  Object.defineProperty = define(function (/** @type {any} */ owner, /** @type {PropertyKey} */ key, /** @type {any} */ descriptor) {
    const result = define(owner, key, descriptor);
    if (key === '_zod' && descriptor.value) adopt4(owner, descriptor.value);
    return result;
  }.bind(Object), 'name', { value: 'defineProperty' });
}

/** @type {WeakSet<object>} */
const adopted = new WeakSet();

/** @param {any} schema */
function adopt3(schema) {
  let base = schema;
  while (!Object.hasOwn(base, '_getType')) base = Object.getPrototypeOf(base);
  if (adopted.has(base)) return;
  adopted.add(base);
  for (const method of ['_getType', '_processInputParams']) {
    wrap(base, method, (original) => function (input) {
      quietly(() => /Object|Array/.test(this._def.typeName) && input.path.length === 0 && validating(input.data, () => describe(this), true));
      return original.call(this, input);
    });
  }
}

let depth = 0;

/**
 * @param {any} schema
 * @param {any} internals
 */
function adopt4(schema, internals) {
  /** @type {any} */
  let run;
  /** @type {(this: any, ...args: any[]) => any} */
  const watched = function (...args) {
    if (!serving.getStore()) return run.apply(this, args);
    if (depth === 0) quietly(() => validating(args[0].value, () => describe(schema), true));
    depth++;
    try {
      return run.apply(this, args);
    } finally {
      depth--;
    }
  };
  Reflect.defineProperty(internals, 'run', {
    configurable: true,
    enumerable: true,
    get: () => run && watched,
    // One that wraps what it read here must find the function itself, so it ends the watch.
    set(value) {
      if (run || !/object|array|pipe|union|intersection/.test(internals.def?.type)) {
        Reflect.defineProperty(internals, 'run', { value, writable: true, enumerable: true, configurable: true });
      } else {
        run = value;
      }
    },
  });
}

/**
 * @param {any} schema
 * @returns {any}
 */
function describe(schema, level = 0) {
  const def = schema?._zod?.def ?? schema?._def;
  if (!def || level > MAX_DEPTH) return { optional: true };
  const kind = schema._zod ? def.type : def.typeName.slice('Zod'.length).toLowerCase();
  const inner = (/** @type {any} */ of) => describe(of, level + 1);
  const same = (/** @type {any} */ of) => describe(of, level + 0.25);
  const rules = [def, ...def.checks ?? []].flatMap((check) => rulesOf(check._zod?.def ?? check));
  switch (kind) {
    case 'object':
      return objectOf(Object.entries(schema.shape ?? def.shape).map(([name, field]) => [name, inner(field)]),
        def.unknownKeys === 'strict' || def.catchall?._zod?.def.type === 'never');
    case 'array':
      return { type: 'array', items: inner(def.element ?? def.type), minItems: def.minLength?.value, maxItems: def.maxLength?.value, 'x-rules': rules };
    case 'optional': case 'catch':
      return { ...same(def.innerType), optional: true };
    case 'default': case 'prefault':
      return { ...same(def.innerType), optional: true, default: schema._zod ? def.defaultValue : undefined };
    case 'nullable': case 'readonly': case 'nonoptional': case 'effects': case 'branded':
      return same(def.innerType ?? def.schema ?? def.type);
    case 'pipe': case 'pipeline':
      return same(def.in._zod?.def.type === 'transform' ? def.out : def.in);
    case 'lazy':
      return describe(def.getter(), level + 3);
    case 'union': case 'discriminatedunion':
      return { anyOf: [...def.options.values()].map(inner) };
    case 'intersection':
      return { allOf: [inner(def.left), inner(def.right)] };
    case 'enum': case 'nativeenum': case 'literal':
      return { enum: valuesOf(def.entries ?? def.values ?? [def.value]) };
    case 'any': case 'unknown':
      return { optional: true };
    default:
      return { 'x-rules': [[kind === 'date' ? 'datetime' : kind], ...rules] };
  }
}

/**
 * A numeric enum of TypeScript also maps each number back to its name.
 * @param {any} members
 */
const valuesOf = (members) => Object.values(members).filter((value) => Array.isArray(members) || typeof members[value] !== 'number');

/** @param {any} check */
function rulesOf(check) {
  const exclusive = check.inclusive === false;
  switch (check.kind ?? check.check) {
    case undefined:
      return [];
    case 'min': case 'greater_than': case 'min_length':
      return [rule(exclusive ? 'gt' : 'min', check.value ?? check.minimum)];
    case 'max': case 'less_than': case 'max_length':
      return [rule(exclusive ? 'lt' : 'max', check.value ?? check.maximum)];
    case 'length_equals':
      return [rule('length', check.length)];
    case 'string_format': case 'number_format':
      return [rule(check.format, check.format === 'regex' ? check.pattern : check.prefix ?? check.suffix)];
    default:
      return [rule(check.kind ?? check.check, check.regex ?? check.value)];
  }
}

module.exports = { install };
