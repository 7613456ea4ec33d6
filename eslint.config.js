import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

const source = ["lib/**/*.ts", "cli/**/*.ts", "functions/**/*.ts", "infra/**/*.ts", "console/**/*.{ts,tsx}"];

/** Imports point one way; each entry names what a layer may not reach. */
const forbiddenImports = {
  "lib/{contracts,rows,job,mapping,inference}": ["engine", "store", "connectors", "formats", "service"],
  "lib/{engine,store}": ["connectors", "formats", "service"],
  "lib/{connectors,formats}": ["engine", "store", "service"],
};

export default defineConfig(
  { ignores: ["dist", "cdk.out", ".testbed", ".ferryline"] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    files: ["**/*.{js,mjs}"],
    languageOptions: { globals: { process: "readonly", console: "readonly", URL: "readonly" } },
  },
  {
    files: source,
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
  Object.entries(forbiddenImports).map(([layer, others]) => ({
    files: [`${layer}/**/*.ts`],
    rules: { "no-restricted-imports": ["error", { patterns: others.map((name) => `../**/${name}/**`) }] },
  })),
);
