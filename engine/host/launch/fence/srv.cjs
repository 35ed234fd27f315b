// Preloaded into a sealed app that has a mongodb+srv address in its code. It answers
// the DNS question for the cluster's members, which the seal has no records for.
'use strict';

/** @type {any} */
const dns = require('node:dns');

const SERVICE = '_mongodb._tcp.';

/**
 * Gives a cluster one member and the usual options, and is undefined for any other question.
 * @param {string} name
 * @param {unknown} type
 */
function records(name, type) {
  if (type === 'SRV' && name.startsWith(SERVICE)) return [{ name: `db.${name.slice(SERVICE.length)}`, port: 27017, priority: 0, weight: 0 }];
  // Nothing in the question for the options says that it is about MongoDB.
  return type === 'TXT' && new Error().stack?.includes('/node_modules/mongodb/') ? [['authSource=admin']] : undefined;
}

for (const [method, type] of Object.entries({ resolve: undefined, resolveSrv: 'SRV', resolveTxt: 'TXT' })) {
  for (const owner of [dns, dns.promises]) {
    const original = owner[method];
    owner[method] = (/** @type {any} */ name, /** @type {any[]} */ ...rest) => {
      const found = records(String(name), type ?? rest[0]);
      if (!found) return original.call(owner, name, ...rest);
      return owner === dns ? process.nextTick(rest.at(-1), null, found) : Promise.resolve(found);
    };
  }
}
