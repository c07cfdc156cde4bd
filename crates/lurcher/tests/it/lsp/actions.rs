//! Hover and quick fixes.

use serde_json::{Value, json};

use super::{Editor, span};
use crate::support::{Project, STORE, VIEWS, token};

impl Editor<'_> {
    fn actions(&mut self, file: &str, line: u32) -> Vec<Value> {
        let start = json!({ "line": line - 1, "character": 0 });
        let range = json!({ "start": start, "end": start });
        let params = json!({ "textDocument": self.named(file), "range": range, "context": {} });
        self.ask("textDocument/codeAction", params).as_array().unwrap().clone()
    }

    /// Applies the first action whose title starts so. Returns the buffer's new text.
    fn apply(&mut self, file: &str, line: u32, title: &str) -> String {
        let actions = self.actions(file, line);
        let action = actions.iter().find(|it| it["title"].as_str().unwrap().starts_with(title));
        let action = action.unwrap_or_else(|| panic!("no `{title}` for {file} in {actions:?}"));
        let mut text = self.buffers[file].clone();
        for edit in action["edit"]["changes"][self.uri(file)].as_array().unwrap().iter().rev() {
            text.replace_range(span(&text, &edit["range"]), edit["newText"].as_str().unwrap());
        }
        self.type_in(file, &text);
        text
    }
}

#[test]
fn hover_explains_a_finding_and_a_routes_reach() {
    let views = VIEWS.replace("/pets", "/pets/`[a](b)");
    let project = Project::new(&[("views.py", &views), ("store.py", STORE)]);
    let can = json!({ "textDocument": { "hover": { "contentFormat": ["markdown"] } } });
    let mut editor = Editor::start(&project, &[""], can, &[]);
    let finding = editor.hover("store.py", 6, 8);
    for words in ["CWE-89", "Risk: ", "Fix: ", "- source at views.py:8: `request.args"] {
        assert!(finding.contains(words), "{finding}");
    }
    for line in [6, 7] {
        let route = editor.hover("views.py", line, 2);
        assert!(route.starts_with("**`GET /pets/'[a](b)`**\n\nReach: anonymous."), "{route}");
    }
    assert_eq!(editor.hover("views.py", 1, 2), "");
}

#[test]
fn a_patch_is_made_for_the_unsaved_text_and_ends_the_finding() {
    let project = Project::flawed();
    let mut editor = Editor::new(&project);
    editor.type_in("store.py", &format!("# 🐕\n{STORE}").replace('\n', "\r\n"));
    let patched = editor.apply("store.py", 7, "Fix sql-injection");
    assert!(patched.ends_with("name = ?\", (str(name),))\r\n"), "{patched}");
    assert_eq!(editor.shown("store.py"), json!([]));
    assert_eq!(project.read("store.py"), STORE);

    editor.type_in("store.py", &STORE.replace("pet WHERE name = '{name}'", "{name}"));
    let actions = editor.actions("store.py", 6);
    assert!(actions.len() == 2 && actions.iter().all(|it| it["isPreferred"] == false));
}

#[test]
fn a_suppression_goes_where_it_holds_and_changes_nothing_else() {
    let (key, other) = (token('a'), token('b'));
    let cases = [
        ("a.py", format!("def f():\r\n\tkey = '{key}'\r\n"), 2, "def f():\r\n\t# MARK\r\n\tkey"),
        ("b.py", format!("TEXT = '''\ntoken = {key}\n'''\n"), 2, "# MARK\nTEXT"),
        ("c.py", format!("key = \\\n  '{key}'\n"), 2, "# MARK\nkey"),
        ("d.js", format!("const keys = [\n  '{key}',\n];\n"), 2, "const keys = [\n  // MARK\n  '"),
        ("e.yaml", format!("app:\n  token: {other}\n"), 2, "app:\n  # MARK\n  token"),
    ];
    let project = Project::new(&[]);
    let mut editor = Editor::new(&project);
    for (file, text, line, start) in cases {
        editor.type_in(file, &text);
        let suppressed = editor.apply(file, line, "Suppress hardcoded-secret here as a false");
        let start = start.replace("MARK", "lurcher-ignore hardcoded-secret: false positive");
        assert!(suppressed.starts_with(&start), "{suppressed}");
        assert_eq!(editor.shown(file), json!([]), "{file}");
    }
    for (file, text) in [
        ("f.json", format!("{{\n\"token\": \"{}\"}}", token('c'))),
        ("g.yaml", format!("script: |\n  token={}\n", token('d'))),
    ] {
        editor.type_in(file, &text);
        assert_eq!(editor.codes(file), ["hardcoded-secret:2"]);
        assert!(editor.actions(file, 2).is_empty(), "{file}");
    }

    editor.type_in("a.py", &format!("# lurcher-ignore hardcoded-secret\nkey = '{key}'\n"));
    assert_eq!(editor.codes("a.py"), ["hardcoded-secret:2", "note:1"]);
}

#[test]
fn no_suppression_is_offered_against_a_policy_and_edits_name_their_version() {
    let (project, outside) = (Project::flawed(), Project::new(&[("policy.toml", "")]));
    let can = json!({ "workspace": { "workspaceEdit": { "documentChanges": true } } });
    let policy = outside.path("policy.toml");
    let mut editor = Editor::start(&project, &[""], can, &["--policy", policy.to_str().unwrap()]);
    let version = editor.type_in("store.py", STORE);
    let [patch] = &editor.actions("store.py", 6)[..] else { panic!("more than the patch") };
    assert_eq!(patch["edit"]["documentChanges"][0]["textDocument"]["version"], version);
}
