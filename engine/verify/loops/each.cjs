/**
 * Stands for a list in a loop: leaves out some of its records, and notes what becomes of the others.
 * @param {{log: string, skipped: string[]}} plan
 * @param {number} site Zero for a loop that is not to be noted.
 * @param {any} list
 * @param {string} [method] The array's method that is about to be called; none for `for...of`.
 * @returns {any}
 */
function reprobeLoop(plan, site, list, method) {
  /** @type {(event: string, record?: {text: string, shape: string}) => void} */
  const note = (event, record) => {
    if (site) (process.getBuiltinModule?.('fs') ?? require('fs')).appendFileSync(plan.log, `${JSON.stringify({ site, event, ...record })}\n`);
  };
  /** @type {(value: any) => string} */
  const kindOf = (value) => {
    if (value === null || value === undefined) return 'null';
    const kind = Array.isArray(value) ? 'list' : typeof value;
    return value === '' || value === 0 || value.length === 0 ? `empty ${kind}` : kind;
  };
  /** @type {(item: any) => {text: string, shape: string}} */
  const describe = (item) => {
    let text = '';
    try {
      text = JSON.stringify(item, (_key, value) => (typeof value === 'bigint' ? String(value) : value)) ?? 'null';
    } catch {
      text = JSON.stringify(Object.values(item).filter((value) => typeof value === 'string' || typeof value === 'number'));
    }
    const data = JSON.parse(text);
    const shape = data && typeof data === 'object' ? Object.fromEntries(Object.entries(data).map(([key, value]) => [key, kindOf(value)])) : kindOf(data);
    return { text: text.replace(/[\da-f-]{24,}|\d{4}-\d\d-\d\d[T ][\d:.]+|\d{10,}/g, '*').slice(0, 2000), shape: JSON.stringify(shape) };
  };
  /** @type {(item: any) => boolean} */
  const isKept = (item) => plan.skipped.length === 0 || !Object.values(describe(item)).some((mark) => plan.skipped.includes(mark));

  note('begin');
  if (!method) {
    if (typeof list === 'string' || !list?.[Symbol.iterator]) return list;
    return (function* () {
      for (const item of list) {
        if (!isKept(item)) continue;
        const record = site ? describe(item) : undefined;
        note('enter', record);
        yield item;
        note('leave', record);
      }
    })();
  }
  if (!Array.isArray(list)) return list;
  /** @type {(callback: Function) => (this: any, ...args: any[]) => any} */
  const noted = (callback) => function (...args) {
    const record = describe(args[method === 'reduce' ? 1 : 0]);
    note('enter', record);
    const result = callback.apply(this, args);
    if (result instanceof Promise) return result.then((value) => (note('leave', record), value));
    note('leave', record);
    return result;
  };
  /** @type {any} */
  const kept = list.every(isKept) ? list : list.filter(isKept);
  return { [method]: (/** @type {any} */ callback, /** @type {any[]} */ ...rest) => kept[method](site ? noted(callback) : callback, ...rest) };
}

module.exports = { reprobeLoop };
