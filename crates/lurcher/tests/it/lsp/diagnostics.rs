//! What is shown, and that it follows every kind of change.

use lsp_server::ErrorCode;
use serde_json::json;

use super::{Editor, span};
use crate::support::{Project, STORE, VIEWS, token};

const INJECTION: [&str; 1] = ["sql-injection:6"];
const NOTHING: [&str; 0] = [];

fn harmless_views() -> String {
    VIEWS.replace("request.args[\"name\"]", "\"rex\"")
}

#[test]
fn an_unsaved_edit_changes_the_findings_of_another_file() {
    let project = Project::new(&[("views.py", &harmless_views()), ("store.py", STORE)]);
    let mut editor = Editor::new(&project);
    editor.open("views.py");
    assert_eq!(editor.codes("store.py"), NOTHING);

    let version = editor.type_in("views.py", VIEWS);
    assert_eq!(editor.codes("store.py"), INJECTION);
    let source = &editor.shown("store.py")[0]["relatedInformation"][0];
    assert_eq!(source["location"]["uri"], editor.uri("views.py"));
    assert_eq!(source["message"], "source (GET /pets): request.args[\"name\"]");
    assert_eq!(editor.codes("views.py"), ["sql-injection:8"]);
    assert_eq!(editor.pushed[&editor.uri("views.py")]["version"], version);

    editor.tell_of("textDocument/didClose", "views.py");
    assert_eq!(editor.codes("store.py"), NOTHING);
    assert_eq!(editor.codes("views.py"), NOTHING);

    editor.type_in("new/not saved.py", VIEWS);
    assert_eq!(editor.codes("store.py"), INJECTION);
}

#[test]
fn a_burst_of_edits_publishes_nothing_under_the_wrong_version() {
    let project = Project::flawed();
    let mut editor = Editor::new(&project);
    editor.open("store.py");
    let first = editor.last_number;
    let hover = json!({ "textDocument": editor.named("store.py"), "position": { "line": 5, "character": 9 } });
    let (cancelled, overtaken) = (
        editor.request("textDocument/hover", hover.clone()),
        editor.request("textDocument/hover", hover),
    );
    editor.notify("$/cancelRequest", json!({ "id": cancelled }));
    for _ in 0..40 {
        let blank_lines = "\n".repeat((editor.last_number + 1 - first) as usize);
        editor.type_in("store.py", &(blank_lines + STORE));
    }
    assert_eq!(editor.answer_to(&cancelled).unwrap_err().code, ErrorCode::RequestCanceled as i32);
    assert_eq!(editor.answer_to(&overtaken).unwrap_err().code, ErrorCode::ContentModified as i32);
    assert_eq!(editor.codes("store.py"), ["sql-injection:48"]);
    for pushed in editor.heard("textDocument/publishDiagnostics") {
        let line = pushed["version"].as_i64().unwrap() - i64::from(first) + 5;
        assert_eq!(pushed["diagnostics"][0]["range"]["start"]["line"], line);
    }
}

#[test]
fn positions_are_right_however_a_file_is_written() {
    let call = "os.system(flask.request.args['c'])";
    let line = format!("import os, flask; é = '🐕'; flask.Flask('a').get('/')(lambda: {call})");
    let file = "mes chiens/é [1] #%.PY";
    let project = Project::new(&[(file, &format!("\u{feff}{line}\r\n"))]);
    let mut editor = Editor::new(&project);
    assert_eq!(&line[span(&line, &editor.shown(file)[0]["range"])], call);
    for text in [format!("\u{feff}{line}\r\n"), format!("# 🐕\r\n\r\n{line}"), format!("#\r{line}")]
    {
        editor.type_in(file, &text);
        let range = &editor.shown(file)[0]["range"];
        assert_eq!(&text[span(&text.replace("#\r", "#\n"), range)], call, "{text:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_folder_keeps_the_address_that_the_editor_knows_it_by() {
    let project = Project::new(&[("real/views.py", VIEWS), ("real/store.py", STORE)]);
    std::os::unix::fs::symlink(project.path("real"), project.path("link")).unwrap();
    let mut editor = Editor::start(&project, &["link"], json!({}), &[]);
    assert_eq!(editor.codes("link/store.py"), INJECTION);
    editor.type_in("link/views.py", &harmless_views());
    assert_eq!(editor.codes("link/store.py"), NOTHING);
}

#[test]
fn an_editor_that_pulls_gets_nothing_twice_and_is_told_to_ask_again() {
    let project = Project::flawed();
    let can = json!({
        "textDocument": { "diagnostic": {} },
        "workspace": { "diagnostics": { "refreshSupport": true } },
    });
    let mut editor = Editor::start(&project, &[""], can, &[]);
    assert_eq!(editor.codes("store.py"), INJECTION);
    editor.open("store.py");
    assert_eq!(editor.codes("store.py"), NOTHING);
    assert_eq!(editor.pull("store.py")[0]["code"], "sql-injection");

    editor.heard.clear();
    editor.type_in("views.py", &harmless_views());
    editor.shown("views.py");
    assert_eq!(editor.heard("workspace/diagnostic/refresh").len(), 1);
    assert_eq!(editor.pull("store.py"), json!([]));
}

#[test]
fn settings_baseline_and_triage_are_followed() {
    let files = [("views.py", VIEWS), ("store.py", STORE), (".gitignore", "lurcher*")];
    let project = Project::new(&files).committed();
    let mut editor = Editor::new(&project);
    assert_eq!(editor.shown("store.py")[0]["severity"], 1);
    project.write("lurcher.toml", "[rules]\nsql-injection = \"low\"");
    assert_eq!(editor.shown("store.py")[0]["severity"], 2);

    project.run(&["baseline"]).expect(0);
    assert_eq!(editor.codes("store.py"), NOTHING);
    std::fs::remove_file(project.path("lurcher-baseline.json")).unwrap();
    assert_eq!(editor.codes("store.py"), INJECTION);

    project.waive();
    editor.tell_of("textDocument/didSave", "store.py");
    while editor.pushed[&editor.uri("store.py")]["diagnostics"] != json!([]) {
        editor.listen();
    }
    editor.type_in("store.py", &format!("\n{STORE}"));
    assert_eq!(editor.codes("store.py"), NOTHING);
}

#[test]
fn a_failed_or_incomplete_scan_does_not_look_clean() {
    let project = Project::new(&[("a.py", "x = 1\n"), ("lurcher.toml", "exclude = ")]);
    let mut editor = Editor::new(&project);
    editor.open("a.py");
    assert_eq!(editor.codes("a.py"), ["scan-failed:1"]);
    let [failure] = editor.heard("window/showMessage")[..] else { panic!("{:?}", editor.heard) };
    assert!(failure["message"].as_str().unwrap().contains("lurcher.toml"), "{failure}");

    project.write("lurcher.toml", "");
    assert_eq!(editor.codes("a.py"), NOTHING);
    let broken = "x = 1\ndef (((:\n";
    editor.type_in("a.py", broken);
    assert_eq!(editor.codes("a.py"), ["scan-incomplete:1", "gap:2"]);
    assert_eq!(editor.heard("window/showMessage").len(), 1, "typing interrupts nobody");
    project.write("a.py", broken);
    editor.tell_of("textDocument/didSave", "a.py");
    editor.shown("a.py");
    assert!(editor.heard("window/showMessage")[1].to_string().contains("is incomplete"));

    editor.type_in("b.rs", "fn main() {}");
    assert!(editor.codes("b.rs").contains(&"not-analysed:1".to_owned()));
}

#[test]
fn folders_come_and_go_and_each_has_its_own_settings() {
    let project = Project::new(&[("b/lurcher.toml", "[rules]\nsql-injection = \"low\"")]);
    for folder in ["a", "b"] {
        project.write(&format!("{folder}/views.py"), VIEWS);
        project.write(&format!("{folder}/store.py"), STORE);
    }
    let mut editor = Editor::start(&project, &["a", "b"], json!({}), &[]);
    assert_eq!(editor.shown("a/store.py")[0]["severity"], 1);
    assert_eq!(editor.shown("b/store.py")[0]["severity"], 2);
    let event = json!({ "added": [], "removed": [editor.named("b")] });
    editor.notify("workspace/didChangeWorkspaceFolders", json!({ "event": event }));
    assert_eq!(editor.codes("b/store.py"), NOTHING);
    let event = json!({ "added": [editor.named("")], "removed": [] });
    editor.notify("workspace/didChangeWorkspaceFolders", json!({ "event": event }));
    assert_eq!(editor.codes("a/store.py"), INJECTION, "two folders hold it");
}

#[test]
fn a_lone_file_brings_its_project() {
    let project = Project::flawed().committed();
    let mut editor = Editor::start(&project, &[], json!({}), &[]);
    editor.open("store.py");
    assert_eq!(editor.codes("store.py"), INJECTION);
}

#[test]
fn a_typed_secret_is_found_and_masked_everywhere() {
    let query = |value: &str| STORE.replace("WHERE", &format!("WHERE tag = '{value}' AND"));
    let plain = "Tr0ub4dor-and-3";
    let project = Project::new(&[("views.py", VIEWS), ("store.py", &query(plain))]);
    let mut editor = Editor::new(&project);
    editor.open("store.py");
    editor.shown("store.py");

    let secret = token('a');
    editor.type_in("keys.py", &format!("TOKEN = '{secret}'\nDB_PASSWORD = '{plain}'\n"));
    assert_eq!(editor.codes("keys.py")[0], "hardcoded-secret:1");
    let said = [editor.hover("keys.py", 1, 12), editor.hover("store.py", 6, 8)].concat();
    let said = format!("{said}{}{}", editor.shown("keys.py"), editor.shown("store.py"));
    assert!(said.contains("hardcoded-secret") && said.contains("tag = '********'"), "{said}");
    assert!(!said.contains(&secret[8..]) && !said.contains(plain), "{said}");
}

#[test]
fn a_bad_message_is_refused_and_the_server_goes_on() {
    let project = Project::flawed();
    let mut editor = Editor::new(&project);
    for (method, code) in
        [("textDocument/hover", ErrorCode::InvalidParams), ("other", ErrorCode::MethodNotFound)]
    {
        let id = editor.request(method, json!([1]));
        assert_eq!(editor.answer_to(&id).unwrap_err().code, code as i32);
    }
    editor.notify("textDocument/didChange", json!({}));
    let untitled = json!({ "textDocument": { "uri": "untitled:1", "version": 1, "text": STORE } });
    editor.notify("textDocument/didOpen", untitled.clone());
    assert_eq!(editor.ask("textDocument/diagnostic", untitled)["items"], json!([]));
    assert_eq!(editor.codes("store.py"), INJECTION);
    assert_eq!(editor.heard("window/showMessage").len(), 1);
}
