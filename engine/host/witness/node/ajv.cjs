// Ajv, and the JSON Schemas of Fastify's routes.
'use strict';

const { wrap } = require('./hooks.cjs');
const { validating, quietly, MAX_DEPTH } = require('./validators.cjs');

/** @type {WeakMap<Function, Function>} */
const watched = new WeakMap();
/** @type {WeakSet<object>} */
const adopted = new WeakSet();

/** @param {any} exported */
function adopt(exported) {
  let prototype = typeof exported === 'function' && exported.prototype?.addSchema ? exported.prototype : undefined;
  if (!prototype) return false;
  while (!Object.hasOwn(prototype, 'addSchema')) prototype = Object.getPrototypeOf(prototype);
  if (adopted.has(prototype)) return true;
  adopted.add(prototype);
  for (const name of ['compile', 'getSchema']) {
    wrap(prototype, name, (make) => function (...args) {
      const validate = make.apply(this, args);
      if (typeof validate !== 'function' || validate.schemaEnv?.meta) return validate;
      // The function keeps its errors on itself, so it cannot be wrapped in another.
      if (!watched.has(validate)) {
        watched.set(validate, new Proxy(validate, {
          apply: (target, self, values) => {
            quietly(() => validating(values[0], () => inline(validate.schema, (id) => (this.schemas?.[id] ?? this._schemas?.[id])?.schema)));
            return Reflect.apply(target, self, values);
          },
        }));
      }
      return watched.get(validate);
    });
  }
  return true;
}

/**
 * Puts each shared schema in the place of its $ref, and notes the order of properties.
 * @param {any} root
 * @param {(id: string) => any} shared
 */
function inline(root, shared) {
  let budget = 5000;
  /** @type {(schema: any, base: any, level: number) => any} */
  const copy = (schema, base, level) => {
    if (typeof schema !== 'object' || schema === null) return schema;
    if (level > 3 * MAX_DEPTH || budget-- < 0) return {};
    if (Array.isArray(schema)) return schema.map((item) => copy(item, base, level + 1));
    if (typeof schema.$ref === 'string') {
      const [id, pointer = ''] = schema.$ref.split('#');
      const document = id ? shared(id) : base;
      return copy(pointer.split('/').slice(1).reduce((/** @type {any} */ at, /** @type {string} */ key) => at?.[key], document), document, level + 3);
    }
    const copied = Object.fromEntries(Object.entries(schema).map(([key, member]) => [key, copy(member, base, level + 1)]));
    return schema.type === 'object' && schema.properties ? { ...copied, 'x-order': Object.keys(schema.properties) } : copied;
  };
  const plain = root?.isFluentSchema ? root.valueOf() : root;
  return copy(plain, plain, 0);
}

module.exports = { adopt, inline };
