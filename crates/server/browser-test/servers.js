// What the browser test runs on loopback: a git host, a scripted model and lurcher itself.

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { buffer, json } from "node:stream/consumers";

/** Nothing of the developer's own set-up but the PATH. */
const ENVIRONMENT = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };

/** @param {import("node:http").RequestListener} answer */
export async function listen(answer) {
  const server = createServer(answer).listen(0, "127.0.0.1").unref();
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return `http://127.0.0.1:${port}`;
}

/**
 * Writes files into a repository, which it makes if need be, and commits all that is there.
 * @param {string} folder
 * @param {Record<string, string>} files
 */
export function commit(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  const author = ["-c", "user.name=Tests", "-c", "user.email=tests@example.com"];
  for (const command of [["init", "--initial-branch=main"], ["add", "--all"], ["commit", "--message=Change"]]) {
    execFileSync("git", [...author, ...command], { cwd: folder, env: ENVIRONMENT, stdio: "pipe" });
  }
}

/**
 * Serves the repositories under a folder through git's own CGI program.
 * @param {string} root
 * @param {(request: import("node:http").IncomingMessage) => number} [refusal] A status to answer with, or 0.
 */
export function serveGit(root, refusal = () => 0) {
  return listen(async (request, response) => {
    if (refusal(request)) return response.writeHead(refusal(request)).end();
    const { pathname, search } = new URL(request.url ?? "", "http://host");
    const env = {
      ...ENVIRONMENT,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      REQUEST_METHOD: request.method,
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
      GIT_PROTOCOL: request.headers["git-protocol"]?.toString(),
    };
    const git = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
    // Git may answer and exit before it has read the whole request.
    git.stdin.on("error", () => request.resume());
    request.pipe(git.stdin);
    const output = await buffer(git.stdout);
    const end = output.indexOf("\r\n\r\n");
    const headers = Object.fromEntries(output.subarray(0, end).toString().split("\r\n").map((line) => line.split(": ")));
    response.writeHead(parseInt(headers.Status ?? "200"), headers).end(output.subarray(end + 4));
  });
}

/**
 * The line that a claim is about, as a citation.
 * @param {string} opening
 */
function citeTheClaim(opening) {
  const claim = opening.split("\n").find((line) => line.startsWith("Claim"));
  let file = "";
  for (const text of opening.split("\n")) {
    if (text.startsWith("# ")) file = text.slice(2);
    const [, line, quote] = text.match(/^(\d+)\| (.*)/) ?? [];
    if (claim?.includes(` at ${file}:${line}.`)) return { file_path: file, line: Number(line), quote: quote.trim() };
  }
  throw new Error(`the claimed line is not shown in:\n${opening}`);
}

/**
 * A model that confirms every claim and says `words` wherever it can. It proves plumbing, never accuracy.
 * @param {string} words
 * @param {Promise<unknown>} go It gives no verdict before this settles.
 */
export function serveModel(words, go) {
  return listen(async (request, response) => {
    const body = /** @type {any} */ (await json(request));
    /** @type {string} */
    const name = (body.tools?.at(-1).function ?? body.response_format.json_schema).name;
    /** @type {Record<string, () => object>} */
    const answers = {
      submit_threat_model: () => ({ summary: words, trust_boundaries: [words], sensitive_data: [], surfaces: [] }),
      submit_decisions: () => ({ decisions: [] }),
      submit_verdict: () => ({ reason: words, verdict: "confirmed", citations: [citeTheClaim(body.messages[1].content)], fix: words }),
    };
    if (name === "submit_verdict") await go;
    const message = answers[name]
      ? { content: words, tool_calls: [{ id: "call", function: { name, arguments: JSON.stringify(answers[name]()) } }] }
      : { content: "INVESTIGATION COMPLETE" };
    const choices = [{ message: { role: "assistant", ...message }, finish_reason: "stop" }];
    response.end(JSON.stringify({ choices, usage: { prompt_tokens: 1500, completion_tokens: 50 } }));
  });
}

/**
 * Runs `lurcher scan` as CI does.
 * @param {string} folder
 * @param {string[]} options
 * @param {Record<string, string>} variables
 */
export function scan(folder, options, variables) {
  const env = { ...ENVIRONMENT, ...variables };
  const { status, stderr } = spawnSync(process.env.LURCHER ?? "lurcher", ["scan", "--no-record", ...options], { cwd: folder, env });
  if (status !== 0 && status !== 1) throw new Error(stderr.toString());
}

/**
 * @param {string} home
 * @param {string[]} options
 * @param {Record<string, string>} [variables]
 */
export async function serveLurcher(home, options, variables) {
  const env = { ...ENVIRONMENT, ...variables, LURCHER_HOME: home };
  const child = spawn(process.env.LURCHER ?? "lurcher", ["serve", "--listen", "127.0.0.1:0", ...options], { env });
  const ended = once(child, "exit");
  let log = "";
  await new Promise((resolve, reject) => {
    createInterface(child.stderr).on("line", (line) => {
      log += `${line}\n`;
      if (line.startsWith("Listening on ")) resolve(null);
    });
    ended.then(() => reject(new Error(log)), reject);
  });
  const setupLink = log.match(/http\S+\/setup\S+/)?.[0] ?? "";
  /** @param {string[]} command Another, on the same database. */
  const run = (...command) => execFileSync(process.env.LURCHER ?? "lurcher", command, { env, encoding: "utf8" }).trim();
  /** @param {string} statements For what only the passing of time would do. */
  const sql = (statements) => {
    const script = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=60).executescript(sys.argv[2])";
    execFileSync("python3", ["-c", script, join(home, "lurcher.db"), statements]);
  };
  return { setupLink, run, sql, log: () => log, stop: () => (child.kill(), ended) };
}
