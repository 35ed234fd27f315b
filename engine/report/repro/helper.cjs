// What a shell cannot do for the script: JSON, escaping, cookies and forms. It works in the script's temporary folder.
const fs = require("node:fs");

/** @param {string} name */
const read = (name) => (fs.existsSync(name) ? fs.readFileSync(name, "utf8") : "");
/** @param {string} name @returns {Record<string, string>} */
const readMap = (name) => JSON.parse(read(name) || "{}");
/** @param {string} name */
const headers = (name) =>
  read("head").split(/\r?\n/).filter((line) => line.toLowerCase().startsWith(`${name.toLowerCase()}:`)).map((line) => line.slice(name.length + 1).trim());

// A whole number that is too long for a double goes through JSON as marked text.
/** @param {string} json */
const parse = (json) => JSON.parse(json.replace(/"(?:[^"\\]|\\.)*"|[-\d][\d.eE+-]*/g, (t) => (/^-?\d{16,}$/.test(t) ? `"\uE000${t}"` : t)));
/** @param {unknown} value */
const stringify = (value) => JSON.stringify(value).replace(/"\uE000(-?\d+)"/g, "$1");

function answerAsJSON() {
  try {
    return parse(read("answer"));
  } catch {
    return undefined;
  }
}

/** @param {any} value @param {string[]} keys @returns {unknown[]} */
function select(value, [key, ...rest]) {
  if (key === undefined) return [value];
  if (value === null || typeof value !== "object") return [];
  const isList = Array.isArray(value);
  const all = isList ? value : Object.keys(value).sort().map((name) => value[name]);
  const next = key === "*" ? all : [isList ? (/^-?\d+$/.test(key) ? value.at(Number(key)) : undefined) : Object.hasOwn(value, key) ? value[key] : undefined];
  return next.filter((item) => item !== undefined).flatMap((item) => select(item, rest));
}

/** @param {string} pattern @param {string} text */
function matches(pattern, text) {
  const [lead, flags] = /^\(\?([ims]+)\)/.exec(pattern) ?? ["", ""];
  return [...text.matchAll(new RegExp(pattern.slice(lead.length).replaceAll("(?P<", "(?<"), `g${flags}`))].map((found) => found[1]);
}

/** @param {string} name */
const isTokenName = (name) => /csrf|xsrf|^_token$|authenticity|^nonce$|^__RequestVerificationToken$/i.test(name);

/** @param {string} name @returns {Record<string, string>[]} */
function elements(name) {
  /** @type {Record<string, string>} */
  const named = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };
  /** @param {string} text */
  const unescape = (text) => text.replace(/&#(x[\da-f]+|\d+);|&(\w+);/gi, (all, code, word) => (code ? String.fromCodePoint(Number(`0${code}`)) : (named[word] ?? all)));
  return matches(`(?i)<${name}\\b((?:"[^"]*"|'[^']*'|[^>])*)>`, read("answer")).map((tag) =>
    Object.fromEntries([...tag.matchAll(/([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+))/g)].map((a) => [a[1].toLowerCase(), unescape(a[2] ?? a[3] ?? a[4])])));
}

/** @type {Record<string, (...words: string[]) => string>} */
const commands = {
  given: () => JSON.stringify(read("given")),

  value(name, encoding) {
    const json = read(`value.${name}`);
    const text = json.startsWith('"') ? JSON.parse(json) : json;
    if (encoding === "path" || encoding === "query") return encodeURIComponent(text);
    return { string: JSON.stringify(text).slice(1, -1), link: text.replace(/^\w+:\/\/[^/]*/, "") }[encoding] ?? text;
  },

  pick(kind, where) {
    const found =
      kind === "json" ? select(answerAsJSON(), JSON.parse(where))[0]
      : kind === "header" ? headers(where)[0]
      : matches(where, kind === "location" ? (headers("location")[0] ?? "") : read("answer")).at(kind === "last" ? -1 : 0);
    return found == null ? "" : stringify(found);
  },

  // No domain, path or Secure flag is heeded: the app runs under another name than it was written for.
  cookies(actor) {
    const jar = readMap(`cookies.${encodeURIComponent(actor)}`);
    for (const line of headers("set-cookie")) {
      const [, name, value] = /^([^=;]*)=?([^;]*)/.exec(line) ?? [];
      if (/;\s*max-age=(0|-\d+)\b/i.test(line) || Date.parse(matches("(?i);\\s*expires=([^;]*)", line)[0]) < Date.now()) delete jar[name];
      else jar[name] = value;
    }
    fs.writeFileSync(`cookies.${encodeURIComponent(actor)}`, JSON.stringify(jar));
    return "";
  },

  headers(actor, method) {
    const jar = readMap(`cookies.${encodeURIComponent(actor)}`);
    const pairs = [["User-Agent", "reprobe"]];
    for (const [cookie, name] of [["csrftoken", "X-CSRFToken"], ["XSRF-TOKEN", "X-XSRF-TOKEN"], ["csrf_access_token", "X-CSRF-TOKEN"]]) {
      if (jar[cookie] && !["GET", "HEAD", "OPTIONS"].includes(method)) pairs.push([name, require("node:querystring").unescape(jar[cookie])]);
    }
    for (const words = read("headers").split("\0"); words.length > 1; ) pairs.push(words.splice(0, 2));
    const sent = new Map(pairs.map((pair) => [pair[0].toLowerCase(), pair]));
    const cookies = [sent.get("cookie")?.[1], ...Object.entries(jar).map((pair) => pair.join("="))].filter(Boolean);
    if (cookies.length > 0) sent.set("cookie", ["Cookie", cookies.join("; ")]);
    return ["Expect:", ...[...sent.values()].map(([name, value]) => (value ? `${name}: ${value}` : `${name};`).replace(/[\r\n]/g, " "))].join("\n");
  },

  // A login cannot know a form's other hidden fields, so it takes them all.
  page(loggingIn) {
    const document = answerAsJSON();
    if (document !== undefined) return String(Object.entries(document ?? {}).sort().find(([key]) => isTokenName(key) || key === "token")?.[1] ?? "");
    const hidden = elements("input").filter((input) => input.type?.toLowerCase() === "hidden" && input.name && (loggingIn || isTokenName(input.name)));
    fs.writeFileSync("hidden", JSON.stringify(Object.fromEntries(hidden.map((input) => [input.name, input.value ?? ""]))));
    const inScript = /[cx]srf\w*["']?\s*[:=]\s*["']([\w.+/=-]{16,})["']/i.exec(read("answer"))?.[1];
    return elements("meta").findLast((meta) => isTokenName(meta.name ?? "") && !meta.name.includes("param"))?.content ?? inScript ?? "";
  },

  hidden(encoding, ...given) {
    const fields = Object.entries(readMap("hidden")).filter(([name]) => !given.includes(name));
    if (encoding === "form") return new URLSearchParams(fields) + (fields.length > 0 && given.length > 0 ? "&" : "");
    return fields.map(([name, value]) => `--reprobe-form-boundary\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n${value}\r\n`).join("");
  },
};

process.stdout.write(commands[process.argv[2]](...process.argv.slice(3)));
