// Hono. Its methods are instance fields, so its router is what gets watched.
'use strict';

const { emit, emitError, callSite } = require('./events.cjs');
const { wrap, observe } = require('./hooks.cjs');
const { tables } = require('./requests.cjs');

/** @typedef {{method: string, path: string, isRoute: boolean, site: () => string}} Entry */
/** The entries of each router that is not mounted in another. @type {Map<object, Entry[]>} */
const roots = new Map();
/** Where a handler was first declared, since mounting declares it again. @type {WeakMap<Function, () => string>} */
const sites = new WeakMap();
/** @type {WeakSet<object>} */
const adopted = new WeakSet();

/** @param {any} exported */
function adopt(exported) {
  const Hono = Object.hasOwn(exported, 'Hono') ? exported.Hono : undefined;
  const router = typeof Hono === 'function' ? new Hono().router : undefined;
  if (!router || adopted.has(Hono)) return false;
  adopted.add(Hono);
  wrap(Hono.prototype, 'route', (route) => function (path, app) {
    roots.delete(app?.router);
    return route.call(this, path, app);
  });
  wrap(Object.getPrototypeOf(router), 'add', (add) => function (method, path, [handler, ...rest]) {
    const entries = roots.get(this) ?? [];
    const site = sites.get(handler) ?? callSite();
    const entry = { method, path, site, isRoute: method !== 'ALL' || handler.length < 2 };
    sites.set(handler, site);
    roots.set(this, entries);
    entries.push(entry);
    const watched = observe(handler, () => emit('enter', {
      name: handler.name,
      site: site(),
      key: entry.isRoute ? `hono ${path}` : undefined,
      handler: entry.isRoute && entries.findLast((e) => e.method === method && e.path === path) === entry,
    }), (error) => emitError('escaped', error));
    return add.call(this, method, path, [watched, ...rest]);
  });
  return true;
}

tables.push(() => [...roots.values()].flat().filter((entry) => entry.isRoute).map(({ method, path, site }) =>
  ({ framework: 'hono', method, path, key: `hono ${path}`, site: site() })));

module.exports = { adopt };
