//! `lurcher mcp`, spoken to in raw JSON-RPC.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{PROGRAM, Project};

pub struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
    /// What a client of the stateless generation sends with every request.
    meta: Option<Value>,
}

fn stateless_meta() -> Value {
    json!({
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": { "name": "test", "version": "1" },
    })
}

impl Client {
    fn start(project: &Project, folder: &str, meta: Option<Value>) -> Self {
        let mut command = project.command(PROGRAM);
        let mut server = command
            .args(["mcp", folder])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self { replies: BufReader::new(server.stdout.take().unwrap()), server, meta }
    }

    pub fn stateless(project: &Project) -> Self {
        Self::stateless_in(project, ".")
    }

    fn stateless_in(project: &Project, folder: &str) -> Self {
        Self::start(project, folder, Some(stateless_meta()))
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    /// The very next line of output must be the reply.
    fn request(&mut self, method: &str, mut params: Value) -> Value {
        if let Some(meta) = &self.meta {
            params["_meta"] = meta.clone();
        }
        self.send(json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params }));
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        let reply: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(reply["id"], method);
        reply
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let result =
            &self.request("tools/call", json!({ "name": tool, "arguments": arguments }))["result"];
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }

    fn read(&mut self, path: impl AsRef<Path>) -> Result<String, String> {
        self.call("read_file", json!({ "file_path": path.as_ref() }))
    }
}

/// Every test also shows that the server ends with its input, and prints nothing more.
impl Drop for Client {
    fn drop(&mut self) {
        let status = self.server.wait().unwrap();
        if !std::thread::panicking() {
            assert!(status.success());
            assert_eq!(std::io::read_to_string(&mut self.replies).unwrap(), "");
        }
    }
}

#[test]
fn older_clients_shake_hands() {
    let root = Project::new(&[("a.py", "x = 1  # kept")]);
    for version in ["2024-11-05", "2025-06-18", "2025-11-25"] {
        let mut client = Client::start(&root, ".", None);
        let info = json!({ "name": "test", "version": "1" });
        let reply = client.request(
            "initialize",
            json!({ "protocolVersion": version, "capabilities": {}, "clientInfo": info }),
        );
        assert_eq!(reply["result"]["protocolVersion"], version);
        client.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        assert_eq!(client.request("ping", json!({}))["result"], json!({}));
        assert!(client.request("tools/list", json!({}))["result"]["resultType"].is_null());
        assert_eq!(client.read("a.py").unwrap(), "a.py (1 line)\n1| x = 1  # kept");
    }
}

#[test]
fn stateless_clients_need_no_handshake() {
    let root = Project::new(&[("a.py", "x = 1")]);
    let discovered = &Client::stateless(&root).request("server/discover", json!({}))["result"];
    assert!(discovered["supportedVersions"].as_array().unwrap().contains(&json!("2026-07-28")));

    let mut client = Client::stateless(&root);
    assert!(client.read("a.py").is_ok());
    let listed = &client.request("tools/list", json!({}))["result"];
    assert!(
        listed["resultType"] == "complete"
            && listed["ttlMs"].is_number()
            && listed["cacheScope"].is_string()
    );
    for tool in listed["tools"].as_array().unwrap() {
        assert_eq!(tool["annotations"], json!({ "readOnlyHint": true, "openWorldHint": false }));
    }
    assert_eq!(
        client.request("tools/call", json!({ "name": "write_file" }))["error"]["code"],
        -32602
    );
    assert!(
        client
            .call("read_file", json!({ "file_path": 1 }))
            .unwrap_err()
            .contains("must be a string")
    );
}

#[test]
fn the_call_right_after_an_edit_sees_it() {
    let root = Project::new(&[("a.py", "def aa(): pass"), ("b.py", "from a import *")]);
    let path = |name| root.path(name);
    let mut client = Client::stateless(&root);
    for name in ["bb", "cc", "dd"] {
        root.write("a.py", format!("def {name}(): pass"));
        assert!(client.call("read_definition", json!({ "symbol": name })).is_ok());
    }
    root.write("new/c.py", "from a import dd\ndd()");
    assert!(
        client
            .call("get_callers", json!({ "symbol": "dd" }))
            .unwrap()
            .ends_with("new/c.py\n2| dd()")
    );
    fs::rename(path("new"), path("moved")).unwrap();
    assert!(client.read("new/c.py").unwrap_err().contains("Did you mean `moved/c.py`"));

    fs::create_dir(path("empty")).unwrap();
    for _ in 0..3 {
        assert!(client.read("empty/d.py").is_err());
    }
    root.write("empty/d.py", "");
    assert!(client.read("empty/d.py").is_ok());

    root.write("lurcher.toml", "exclude = ");
    assert!(client.read("a.py").is_err());
    assert!(client.read("a.py").unwrap_err().contains("lurcher.toml"));
    fs::remove_file(path("lurcher.toml")).unwrap();
    assert!(client.read("a.py").is_ok());
}

#[test]
fn a_file_goes_once_git_ignores_it() {
    let root = Project::new(&[("service/a.py", "")]).committed();
    root.write("service/local.env", "");
    let mut client = Client::stateless_in(&root, "service");
    for _ in 0..3 {
        assert!(client.read("local.env").is_ok());
    }
    root.write(".gitignore", "*.env");
    assert!(client.read("local.env").is_err());
    root.git(&["add", "--force", "service/local.env"]);
    assert!(client.read("local.env").is_ok());
}

#[test]
fn a_finding_goes_once_it_is_fixed() {
    let flawed = "import os, flask\napp = flask.Flask('a')\n@app.get('/')\ndef run():\n    os.system(flask.request.args['c'])\n";
    let root = Project::new(&[("a.py", flawed), ("b.rs", "fn main() {}")]);
    let mut client = Client::stateless(&root);
    let found = client.call("scan", json!({})).unwrap();
    assert!(found.contains("No data-flow analysis of: Rust."), "{found}");
    let id = found.lines().find(|line| line.ends_with("a.py:5")).expect(&found).split(' ').next();
    assert!(client.call("explain_finding", json!({ "id": id })).unwrap().contains("CWE-78"));
    assert!(
        client
            .call("trace_value", json!({ "file_path": "b.rs", "line": 1 }))
            .unwrap_err()
            .contains("no data-flow")
    );

    root.write("a.py", flawed.replace("flask.request.args['c']", "'date'"));
    assert!(client.call("scan", json!({})).unwrap().starts_with("0 findings"));
    assert!(client.call("explain_finding", json!({ "id": id })).is_err());
}

#[test]
fn a_secret_that_an_edit_adds_is_masked() {
    let root = Project::new(&[("a.py", "")]);
    let mut client = Client::stateless(&root);
    assert!(client.read("a.py").is_ok());
    let secret = "q7Zp-x81Lm-Vr40";
    root.write("a.py", format!("URL = 'postgres://app:{secret}@db.internal/app'"));
    for text in [
        client.read("a.py"),
        client.call("search_code", json!({ "query": "URL" })),
        client.call("trace_value", json!({ "file_path": "a.py", "line": 1 })),
    ] {
        assert!(
            text.as_ref().is_ok_and(|text| text.contains("URL = ") && !text.contains(secret)),
            "{text:?}"
        );
    }
}

#[cfg(unix)]
#[test]
fn no_path_or_link_leaves_the_root() {
    let outer = Project::new(&[("outside.txt", "beyond the root"), ("project/a.py", "x = 1")]);
    let (root, outside) = (outer.path("project"), outer.path("outside.txt"));
    std::os::unix::fs::symlink(&outside, root.join("link.txt")).unwrap();
    std::os::unix::fs::symlink(outer.path(""), root.join("up")).unwrap();
    let mut client = Client::stateless_in(&outer, "project");
    assert!(client.read(root.join("a.py")).is_ok());
    for path in [
        &outside,
        &root.join("../outside.txt"),
        &root.join("up/outside.txt"),
        Path::new("../outside.txt"),
    ] {
        assert!(client.read(path).is_err(), "{path:?}");
    }
    assert!(client.read("link.txt").unwrap_err().contains("leads out"));
    let found = client.call("search_code", json!({ "query": "beyond" })).unwrap();
    assert!(
        found.starts_with("No match") && found.ends_with("[Not read: 2 paths. scan says why.]"),
        "{found}"
    );
}

#[test]
fn the_page_lists_the_tools_as_they_are() {
    let root = Project::new(&[]);
    let listed = Client::stateless(&root).request("tools/list", json!({}));
    let mut table = "| Tool | What it does |\n|---|---|\n".to_owned();
    for tool in listed["result"]["tools"].as_array().unwrap() {
        let schema = &tool["inputSchema"];
        let is_required =
            |name: &String| schema["required"].as_array().unwrap().contains(&json!(name));
        let names = schema["properties"].as_object().unwrap().keys();
        let names: Vec<_> = names
            .map(|name| format!("{name}{}", if is_required(name) { "" } else { "?" }))
            .collect();
        let [name, description] = ["name", "description"].map(|key| tool[key].as_str().unwrap());
        table += &format!("| `{name}({})` | {description} |\n", names.join(", "));
    }
    let page = include_str!("../../../../docs/mcp.md").replace('\r', "");
    assert!(page.contains(&format!("\n\n{table}\n")), "docs/mcp.md needs this table:\n\n{table}");
}

#[test]
fn a_stored_patch_is_shown_with_its_finding() {
    let project = Project::flawed();
    let mut client = Client::stateless(&project);
    assert!(!client.call("scan", json!({})).unwrap().contains("has a patch"));
    let patched = project.run(&["fix", "--format", "json"]).expect(0).json();
    assert!(client.call("scan", json!({})).unwrap().contains("has a patch"));
    let shown = client
        .call("explain_finding", json!({ "id": patched["results"][0]["finding"]["id"] }))
        .unwrap();
    assert!(
        shown.contains("Patch: Pass the values") && shown.contains("\n+    db.execute(\"SELECT"),
        "{shown}"
    );
}

#[test]
fn a_scan_follows_triage_that_changes_while_the_server_runs() {
    let project = Project::flawed();
    let mut client = Client::stateless(&project);
    let mut reports_it = || client.call("scan", json!({})).unwrap().contains("store.py:6");
    assert!(reports_it());
    let id = project.waive();
    assert!(!reports_it());
    project.triage(&id, &["--status", "open"]).expect(0);
    assert!(reports_it());
}

#[test]
fn a_change_to_a_policy_outside_the_project_is_followed() {
    let (project, outside) = (Project::flawed(), Project::new(&[("policy.toml", "")]));
    let mut command = project.command(PROGRAM);
    command.arg("mcp").env("LURCHER_POLICY", outside.path("policy.toml"));
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let meta = Some(stateless_meta());
    let mut client =
        Client { replies: BufReader::new(server.stdout.take().unwrap()), server, meta };
    // The watch is whole only from the second call on.
    for _ in 0..3 {
        assert!(client.call("scan", json!({})).unwrap().contains("sql-injection"));
    }
    outside.write("policy.toml", "exclude = [\"store.py\"]\n");
    assert!(!client.call("scan", json!({})).unwrap().contains("sql-injection"));
}

#[test]
fn an_agent_lists_the_gaps_and_tries_a_spec_that_no_later_scan_keeps() {
    let code = "import os, vendor\nfrom flask import Flask, request\napp = Flask(__name__)\n\
        @app.get('/pack')\ndef pack():\n    os.system('tar ' + vendor.tidy(request.args['name']))\n";
    let root = Project::new(&[("app.py", code)]);
    let mut client = Client::stateless(&root);
    let gaps = client.call("list_gaps", json!({})).unwrap();
    assert!(gaps.contains("validator app.py:6: ") && gaps.contains("`vendor.tidy`"), "{gaps}");
    assert!(client.call("try_spec", json!({})).unwrap().contains("## Paths"));

    let spec = "language = 'python'\n[[sanitizer]]\npath = 'vendor.tidy'\ncleans = 'all'";
    let mut tried = |spec: &str, line: u32| {
        client.call("try_spec", json!({ "spec": spec, "file_path": "app.py", "line": line }))
    };
    let effect = tried(spec, 6).unwrap();
    for words in ["matches that line", "removes findings", "- finding command-injection"] {
        assert!(effect.contains(words), "{effect}");
    }
    assert!(tried(&spec.replace("tidy", "neat"), 6).unwrap().contains("matches nothing"));
    assert!(tried(&spec.replace("path", "paht"), 6).unwrap_err().contains("draft.toml:3"));
    assert!(tried(spec, 60).unwrap_err().contains("no line app.py:60"));
    assert!(client.call("scan", json!({})).unwrap().contains("command-injection"));
}

#[test]
fn a_scan_with_diff_lists_only_what_a_change_adds() {
    let guarded = "from flask import Flask\nfrom flask_login import login_required\n\
        from store import db\napp = Flask(__name__)\n@app.post('/reset')\n@login_required\n\
        def reset():\n    db.execute('DELETE FROM pet')\n";
    let project = Project::flawed();
    project.write("admin.py", guarded);
    let project = project.committed();
    let mut client = Client::stateless(&project);
    let mut since = |revision: &str| client.call("scan", json!({ "diff": revision }));
    let unchanged = since("HEAD").unwrap();
    assert!(unchanged.starts_with("0 findings") && unchanged.contains("2 findings from before"));

    project.edit("admin.py", "@login_required\n", "");
    let changed = since("HEAD").unwrap();
    let weakened = changed.lines().find(|line| line.contains("weakened-access")).expect(&changed);
    assert!(!changed.contains("sql-injection"), "{changed}");
    project.commit();
    assert!(since("HEAD").unwrap().starts_with("0 findings"));
    assert!(since("nowhere").unwrap_err().contains("nowhere"));

    let id = weakened.split(' ').next();
    assert!(client.call("explain_finding", json!({ "id": id, "diff": "main" })).is_ok());
    assert!(client.call("scan", json!({})).unwrap().contains("sql-injection"));
}
