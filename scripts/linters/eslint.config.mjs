import js from "@eslint/js";
import globals from "globals";

// A browser test holds code for both sides. Elsewhere tsc tells the two apart.
const languageOptions = { globals: { ...globals.browser, ...globals.node } };

export default [js.configs.recommended, { languageOptions, rules: { eqeqeq: "error", "no-var": "error" } }];
