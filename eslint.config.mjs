import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".tools/", "dist/", "web/static/vendor/", "**/testdata/", "examples/"] },
  js.configs.recommended,
  { rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
  { files: ["web/**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["**/*.cjs", "**/*.mjs"], languageOptions: { globals: globals.node } },
];
