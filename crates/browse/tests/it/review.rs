//! What the review relies on: enclosing definitions, callees, and digests that survive shifted
//! lines.

use lurcher_base::FileId;
use lurcher_browse::{DEFAULT_LIMIT, Links};
use serde_json::json;

use crate::{browser, project};

const APP: &str = "import { load, LIMIT } from './db';
class Pets {
  show(id) {
    return load(id, LIMIT);
  }
}
app.get('/pets', auth, (req, res) => {
  res.send(req.ids.map((id) => new Pets().show(id)));
});
";
const DB: (&str, &str) = ("db.js", "export const LIMIT = 5;\nexport function load(id) {}\n");

#[test]
fn a_line_is_enclosed_by_its_function_class_or_unnamed_handler() {
    let browser = browser(&[("app.js", APP)]);
    let around = |line| {
        browser
            .enclosing("app.js", line)
            .map(|it| format!("{} {}-{}", it.name, it.line_start, it.line_end))
    };
    assert_eq!(around(1), None);
    assert_eq!(around(2).unwrap(), "Pets 2-6");
    assert_eq!(around(4).unwrap(), "Pets.show 3-5");
    assert_eq!(around(8).unwrap(), "app.get('/pets', …) 7-9");
}

#[test]
fn lines_lead_to_the_definitions_that_they_name() {
    let browser = browser(&[("app.js", APP), DB]);
    let names = |first, last| -> Vec<_> {
        let links = Links::new(&browser).from_lines(FileId(0), first, last);
        let path = |file: FileId| ["app.js", "db.js"][file.index()];
        links.into_iter().map(|it| format!("{}:{}", path(it.file), it.symbol.name)).collect()
    };
    assert_eq!(names(3, 5), ["db.js:load", "db.js:LIMIT"]);
    assert_eq!(names(7, 9), ["app.js:Pets", "app.js:Pets.show"]);
}

#[test]
fn a_digest_changes_with_the_code_and_not_with_its_place() {
    let before = browser(&[("app.js", APP), DB]);
    let shifted =
        format!("// A note.\n\n{}", APP.replace("    return", "    // Another.\n\n    return"));
    let shifted = before.updated(project(&[("app.js", &shifted), DB]));
    let edited =
        before.updated(project(&[("app.js", &APP.replace("load(id, ", "load(+id, ")), DB]));
    for (tool, arguments) in [
        ("read_source", json!({ "file_path": "app.js", "line_start": 3, "line_end": 5 })),
        ("read_file", json!({ "file_path": "app.js" })),
        ("read_definition", json!({ "symbol": "show" })),
        ("find_references", json!({ "symbol": "load" })),
        ("search_code", json!({ "query": "LIMIT" })),
    ] {
        let digest = before.call(tool, &arguments, DEFAULT_LIMIT).digest;
        let anchored = before.anchor(tool, &arguments);
        assert_eq!(shifted.replay(tool, &anchored, DEFAULT_LIMIT).digest, digest, "{tool}");
        assert_ne!(edited.replay(tool, &anchored, DEFAULT_LIMIT).digest, digest, "{tool}");
    }
}

#[test]
fn a_call_of_an_interface_leads_to_its_implementations_and_to_no_other_namesake() {
    let browser = browser(&[
        ("a/Api.java", "package a;\nclass Api {\n Vault vault;\n void go() { vault.open(); }\n}"),
        ("a/Door.java", "package a;\nclass Door { void open() {} }"),
        ("a/Safe.java", "package a;\nclass Safe implements Vault { public void open() {} }"),
        ("a/Vault.java", "package a;\ninterface Vault { void open(); }"),
    ]);
    let links = Links::new(&browser).from_lines(FileId(0), 4, 4);
    let names: Vec<_> = links.iter().map(|it| it.symbol.name.as_str()).collect();
    assert_eq!(names, ["Api.vault", "Vault.open", "Safe.open"]);
}

#[test]
fn a_function_is_read_though_it_is_asked_for_through_an_alias_or_a_variable() {
    let code = "package ledger\nfunc Settle() {}\n";
    let browser = browser(&[("internal/books/v2/settle.go", code)]);
    for symbol in ["ledger.Settle", "s.accounts.Settle", "api/routes.go:Settle"] {
        let text = crate::answer(&browser, "read_definition", json!({ "symbol": symbol }));
        assert!(text.contains("2| func Settle() {}") && text.contains("last name"), "{text}");
    }
    crate::refusal(&browser, "read_definition", json!({ "symbol": "ledger.Reopen" }));
}

#[test]
fn a_link_says_whether_it_is_a_call_with_or_without_the_index() {
    let browser = browser(&[("app.js", APP), DB]);
    for _ in 0..2 {
        let links = Links::new(&browser).from_lines(FileId(0), 4, 4);
        let calls: Vec<_> = links.iter().map(|it| (it.symbol.name.as_str(), it.is_call)).collect();
        assert_eq!(calls, [("load", true), ("LIMIT", false)]);
        browser.index_product();
    }
}
