import { readdirSync, readFileSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";
import { parse } from "espree";

// A page's files are joined into one script, so what one declares, the others may use.
const source = (path) => readFileSync(path, "utf8");
const declared = (folder) => readdirSync(folder).filter((name) => name.endsWith(".js"))
  .flatMap((name) => parse(source(`${folder}/${name}`), { ecmaVersion: "latest", sourceType: "module" }).body)
  .flatMap((node) => node.declarations ?? [node]).filter(({ id }) => id?.name).map(({ id }) => id.name);
const shared = (names) => ({ ...globals.browser, ...Object.fromEntries(names.map((name) => [name, "readonly"])) });

const report = ["COLOURS", "NOISE_COLOUR", ...declared("src/skyclust/report/assets")];
const everything = [...report, ...declared("src/skyclust/app/assets")];
const twice = everything.filter((name, place) => everything.indexOf(name) !== place);
if (twice.length) throw new Error(`Declared in two files: ${twice.join(", ")}`);

export default [
  js.configs.recommended,
  {
    languageOptions: { sourceType: "script", globals: shared(report) },
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-redeclare": ["error", { builtinGlobals: false }],
      "no-unused-vars": ["error", { vars: "local", argsIgnorePattern: "^_" }],
      // Users' text must stay text.
      "no-eval": "error",
      "no-restricted-properties": ["error", ...["innerHTML", "insertAdjacentHTML"].map((property) => ({ property }))],
    },
  },
  { files: ["src/skyclust/app/**/*.js"], languageOptions: { globals: shared(everything) } },
  { files: ["**/notebook.js"], languageOptions: { sourceType: "module" } },
];
