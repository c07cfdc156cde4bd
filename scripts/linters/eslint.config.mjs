import js from "@eslint/js";

// tsc knows each script's globals, and reports an unknown name itself.
export default [js.configs.recommended, { rules: { "no-undef": "off", eqeqeq: "error", "no-var": "error" } }];
