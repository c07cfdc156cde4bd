// Runs each call on its texts. It reads the request of runners.py, and loads packages from the current folder.
"use strict";
const fs = require("node:fs");
const load = require("node:module").createRequire(`${process.cwd()}/`);

/**
 * What a spec's path names: a global or a module, and then its members. Nothing if it is not installed.
 * @param {string} path
 * @returns {unknown}
 */
function resolve(path) {
  const [root, ...members] = path.split(".");
  try {
    let value = Reflect.get(globalThis, root) ?? load(root);
    for (const member of members) value = value[member] ?? value.default[member];
    return typeof value === "function" ? value : value.default;
  } catch {
    return undefined;
  }
}

/**
 * @param {(text: string) => unknown} call
 * @param {string} text
 * @returns {Promise<[string, boolean] | null>}
 */
async function outcome(call, text) {
  try {
    const result = await call(text);
    return [String(result ?? ""), Boolean(result)];
  } catch {
    return null;
  }
}

async function main() {
  /** @type {{prelude: string, calls: {path: string, code: string, texts: string[]}[]}} */
  const { prelude, calls } = JSON.parse(fs.readFileSync(0, "utf8"));
  const list = calls.map(({ code }) => `(F, NAME) => async (x) => ${code}`);
  const makers = new Function("require", `${prelude}; return [${list}]`)(load);
  const all = [];
  for (const [at, { path, code, texts }] of calls.entries()) {
    const call = makers[at](/\bF\b/.test(code) ? resolve(path) : undefined, path.split(".").at(-1));
    const outcomes = [];
    for (const text of texts) outcomes.push(await outcome(call, text));
    all.push(outcomes);
  }
  process.stdout.write(JSON.stringify(all));
}

main();
