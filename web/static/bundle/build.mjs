// Rebuilds web/static/vendor from the installed npm packages: one script for
// each NAME.entry.js here, the fonts, the icons, and the licences of all three.
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const here = dirname(fileURLToPath(import.meta.url));
const root = join(here, "../../..");
const modules = join(root, "node_modules");
const vendor = join(here, "../vendor");

/** @param {string[]} path */
const read = (...path) => readFileSync(join(...path), "utf8");

/** @returns {string[]} the packages used */
function bundleScripts() {
  return readdirSync(here).filter((file) => file.endsWith(".entry.js")).flatMap((entry) => {
    const name = entry.replace(".entry.js", "");
    const { metafile } = buildSync({
      absWorkingDir: root,
      entryPoints: [join(here, entry)],
      outfile: join(vendor, `${name}.js`),
      bundle: true,
      minify: true,
      format: "esm",
      target: "es2022",
      legalComments: "none",
      metafile: true,
      preserveSymlinks: true,
    });
    writeFileSync(join(vendor, `${name}.d.ts`), `export * from "../bundle/${entry}";\n`);
    return Object.keys(metafile.inputs).flatMap((input) => input.match(/.*node_modules\/((?:@[^/]+\/)?[^/]+)/)?.[1] ?? []);
  });
}

function copyFonts() {
  return ["inter", "jetbrains-mono"].map((font) => {
    const name = `@fontsource-variable/${font}`;
    copyFileSync(join(modules, name, `files/${font}-latin-wght-normal.woff2`), join(vendor, `${font}.woff2`));
    return name;
  });
}

function collectIcons() {
  const icons = read(here, "icons.txt").split(/\s+/).filter(Boolean).sort().map((name) => {
    const shapes = read(modules, "lucide-static/icons", `${name}.svg`).replace(/^.*?<svg[^>]*>|<\/svg>.*$/gs, "");
    return [name, shapes.replace(/\s*\n\s*/g, " ").trim()];
  });
  writeFileSync(join(vendor, "icons.json"), JSON.stringify(Object.fromEntries(icons), null, 1) + "\n");
  return ["lucide-static"];
}

/** @param {string} name */
function licence(name) {
  const file = readdirSync(join(modules, name)).find((entry) => /^licen[cs]e/i.test(entry));
  if (!file) throw new Error(`${name} ships no licence file`);
  const { version } = JSON.parse(read(modules, name, "package.json"));
  return `== ${name} ${version} ==\n\n${read(modules, name, file).trim()}\n`;
}

rmSync(vendor, { recursive: true, force: true });
mkdirSync(vendor);
const used = new Set([...bundleScripts(), ...copyFonts(), ...collectIcons()]);
writeFileSync(join(vendor, "LICENSES.txt"), [...used].sort().map(licence).join("\n"));
