// Starts `lurcher lsp`, which does all the work.

const os = require("node:os");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;
/** Restarts wait for each other, so that two servers never run at once. */
let restarting = Promise.resolve();

/** @param {vscode.LogOutputChannel} outputChannel */
async function start(outputChannel) {
  const settings = vscode.workspace.getConfiguration("lurcher");
  if (!settings.get("enable", true)) return;
  const command = settings.get("path", "lurcher");
  const args = ["lsp", ...settings.get("arguments", [])];
  // Windows looks for a program in the current folder first, which must not be the project's.
  const server = { command, args, options: { cwd: os.homedir() } };
  // Any file may hold a secret or a setting.
  client = new LanguageClient("lurcher", "lurcher", server, { documentSelector: [{ scheme: "file" }], outputChannel });
  try {
    await client.start();
  } catch {
    client = undefined;
    void vscode.window.showErrorMessage(
      `lurcher is not scanning, because "${command} lsp" did not start. Install it, or set lurcher.path.`,
    );
  }
}

async function stop() {
  const running = client;
  client = undefined;
  // A server that has crashed cannot be stopped, and need not be.
  await running?.dispose().catch(() => {});
}

/** @param {vscode.ExtensionContext} context */
function activate(context) {
  const output = vscode.window.createOutputChannel("lurcher", { log: true });
  const restart = () => (restarting = restarting.then(stop).then(() => start(output)));
  context.subscriptions.push(
    output,
    vscode.commands.registerCommand("lurcher.restart", restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("lurcher") && restart()),
  );
  return restart();
}

module.exports = { activate, deactivate: stop };
