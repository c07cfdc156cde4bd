// Loaded before a Node application inside the sandbox: makes it listen, and notes which watched lines it runs.
// It judges nothing. The harness, in another process, sends the requests and reads the notes.
"use strict";

const childProcess = require("node:child_process");
const fs = require("node:fs");
const http = require("node:http");
const inspector = require("node:inspector");
const Module = require("node:module");
const net = require("node:net");
const path = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const { isMainThread } = require("node:worker_threads");

/**
 * @typedef {{file: string, first: number, last: number}} Lines
 * @typedef {{file: string, notes: string, markers: string, port: number, watch: Lines[]}} Orders
 * @typedef {{listen?: (options: object) => unknown}} App
 */

const { SourceMap, syncBuiltinESMExports } = Module;
const { appendFileSync, writeFileSync } = fs;
/** How long an application that keeps busy has to call `listen` by itself. */
const PATIENCE_MS = 2000;

/**
 * Sets a breakpoint that never stops on every place in the watched lines.
 * @param {Orders} orders
 */
function noteLines({ watch, notes }) {
  const note = (/** @type {number[]} */ indexes) => indexes.forEach((it) => writeFileSync(`${notes}/ran-${it}`, ""));
  Object.defineProperty(globalThis, "lurcherNote", { value: note });
  const session = new inspector.Session();
  session.connect();
  session.on("Debugger.scriptParsed", ({ params: { scriptId, url, sourceMapURL } }) => {
    const file = url.startsWith("file:") ? fileURLToPath(url) : url;
    if (!watch.some((lines) => lines.file === file)) return;
    // TypeScript arrives transpiled, with its map inline.
    const encoded = sourceMapURL?.split(";base64,")[1];
    const map = encoded ? new SourceMap(JSON.parse(Buffer.from(encoded, "base64").toString())) : undefined;
    // The debugger lists a thousand places at a time.
    for (let start = { scriptId, lineNumber: 0, columnNumber: 0 }, count = Infinity; count >= 1000; ) {
      count = 0;
      session.post("Debugger.getPossibleBreakpoints", { start }, (_, found) => {
        const locations = /** @type {{locations: typeof start[]} | undefined} */ (found)?.locations ?? [];
        for (const { lineNumber, columnNumber } of locations) {
          const entry = map?.findEntry(lineNumber, columnNumber);
          const line = 1 + (entry && "originalLine" in entry ? entry.originalLine : lineNumber);
          const indexes = watch.flatMap((it, at) => (it.file === file && it.first <= line && line <= it.last ? at : []));
          const location = { scriptId, lineNumber, columnNumber };
          if (indexes.length) session.post("Debugger.setBreakpoint", { location, condition: `lurcherNote([${indexes}])` });
          start = { ...location, columnNumber: columnNumber + 1 };
        }
        count = locations.length;
      });
    }
  });
  session.post("Debugger.enable");
}

/**
 * Calls `before` with the arguments of each call of some functions.
 * @param {object} owner
 * @param {string[]} names
 * @param {(given: unknown[]) => void} before
 */
function intercept(owner, names, before) {
  for (const name of names) {
    /** @type {ProxyHandler<Function>} */
    const handler = { apply: (target, self, given) => (before(given), Reflect.apply(target, self, given)) };
    Reflect.set(owner, name, new Proxy(Reflect.get(owner, name), handler));
  }
}

/**
 * Notes which lines touch a marker, so that one flaw's effect is not put down to another.
 * @param {Orders} orders
 */
function noteCallers({ notes, markers, port }) {
  Error.stackTraceLimit = 30;
  const stack = () => `${new Error().stack}\n`;
  intercept(childProcess, ["execSync", "execFile", "execFileSync", "spawn", "spawnSync"], () => {
    process.env.LURCHER_CALLER = stack();
  });
  const onUse = (/** @type {unknown[]} */ [target]) => {
    if (typeof target !== "string") return;
    if (path.resolve(target).startsWith(markers) || target.includes(`:${port}/`)) {
      appendFileSync(`${notes}/callers`, stack());
    }
  };
  intercept(fs, ["readFile", "readFileSync", "createReadStream"], onUse);
  intercept(fs.promises, ["readFile"], onUse);
  intercept(http, ["get", "request"], onUse);
  intercept(globalThis, "fetch" in globalThis ? ["fetch"] : [], onUse);
  syncBuiltinESMExports();
}

/**
 * Notes the marker row when a SQLite driver's error quotes it, whatever the application then does with the error.
 * @param {Orders} orders
 */
function noteRows({ notes }) {
  const note = (/** @type {unknown} */ error) => {
    const row = error instanceof Error && /path.*\b(\d{15})\b/.exec(error.message);
    if (row) writeFileSync(`${notes}/row`, row[1]);
  };
  /** @type {ProxyHandler<Function>} */
  const ofCallback = { apply: (target, self, given) => (note(given[0]), Reflect.apply(target, self, given)) };
  /** @type {ProxyHandler<Function>} */
  const ofQuery = {
    apply(target, self, given) {
      try {
        const noting = given.map((it) => (typeof it === "function" ? new Proxy(it, ofCallback) : it));
        const result = Reflect.apply(target, self, noting);
        // Not every driver exports the class of its statements.
        if (target.name === "prepare" && result) watch(Object.getPrototypeOf(result));
        return result;
      } catch (error) {
        note(error);
        throw error;
      }
    },
  };
  const watched = new WeakSet();
  const watch = (/** @type {Record<string, unknown> | undefined} */ prototype) => {
    if (!prototype || watched.has(prototype)) return;
    watched.add(prototype);
    for (const name of ["prepare", "exec", "run", "get", "all", "each"]) {
      const method = prototype[name];
      if (typeof method === "function") Reflect.set(prototype, name, new Proxy(method, ofQuery));
    }
  };
  const watchDriver = (/** @type {any} */ driver) =>
    [driver, driver?.Database, driver?.DatabaseSync].forEach((it) => it?.prototype?.prepare && watch(it.prototype));
  /** @type {ProxyHandler<Function>} */
  const ofLoad = {
    apply(target, self, given) {
      const loaded = Reflect.apply(target, self, given);
      if (given[0].includes("sqlite")) watchDriver(loaded);
      return loaded;
    },
  };
  Reflect.set(Module, "_load", new Proxy(Reflect.get(Module, "_load"), ofLoad));
  // `import` reaches Node's own driver by another way. Loading it warns that it is experimental.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  watchDriver(process.getBuiltinModule?.("node:sqlite"));
  process.emitWarning = emitWarning;
  process.on("uncaughtExceptionMonitor", note);
}

/**
 * Starts the application that a module exports, or that its factory makes.
 * @param {string} file
 */
async function listenFor(file) {
  const { default: main, ...named } = await import(pathToFileURL(file).href);
  const all = { main, ...named, ...main };
  const factory = Object.keys(all).find((name) => /^(create|build|make)(App|Server)?$/.test(name)) ?? "main";
  /** @type {App | undefined} */
  let app = [main, ...Object.values(all)].find((it) => typeof it?.listen === "function");
  if (!app && typeof all[factory] === "function") app = await all[factory]();
  if (!app?.listen) throw new Error("The file neither listens nor exports an application.");
  await app.listen({ port: 0 });
}

/** @param {Orders} orders */
function serve({ file, notes }) {
  let isStarted = false;
  /** @type {Set<net.Socket>} */
  const connections = new Set();
  const listen = net.Server.prototype.listen;
  /** @this {net.Server} */
  function listenOnAnyPort(/** @type {unknown[]} */ ...given) {
    isStarted = true;
    this.on("connection", (socket) => connections.add(socket.on("close", () => connections.delete(socket))));
    this.once("listening", () => {
      const { port } = /** @type {net.AddressInfo} */ (this.address());
      writeFileSync(`${notes}/../address`, `127.0.0.1:${port}\n`);
    });
    return Reflect.apply(listen, this, [0, "127.0.0.1", ...given.filter((it) => typeof it === "function")]);
  }
  Reflect.set(http.Server.prototype, "listen", listenOnAnyPort);

  const start = () => {
    if (isStarted) return;
    isStarted = true;
    listenFor(file).catch((error) => console.error(error));
  };
  process.once("beforeExit", start);
  setTimeout(start, PATIENCE_MS).unref();
  // One payload that the application does not catch must not end the run for all the others.
  process.on("uncaughtException", (error) => {
    console.error(error);
    if (!isStarted) process.exit(1);
    connections.forEach((socket) => socket.destroy());
  });
}

if (isMainThread && process.env.LURCHER_LAUNCH) {
  /** @type {Orders} */
  const orders = JSON.parse(process.env.LURCHER_LAUNCH);
  delete process.env.LURCHER_LAUNCH;
  noteLines(orders);
  noteCallers(orders);
  noteRows(orders);
  serve(orders);
}
