//! `lurcher rules test`.

use super::{RULE, ruled};

const MARKED: &str = r#"import requests

# lurcher-expect acme-no-raw-requests
requests.get("a")
requests.get(
    "b",
)  # lurcher-expect acme-no-raw-requests: wrapped
requests.head("c")  # lurcher-ok acme-no-raw-requests
"#;

#[test]
fn marked_examples_pass_and_no_scan_reports_them() {
    let project = ruled();
    project.run(&["rules", "test"]).expect(2).says("there are no examples");
    project
        .write("security/testdata/calls.py", format!("\u{feff}{}", MARKED.replace('\n', "\r\n")));
    project.write("security/testdata/README.md", "Notes.");
    let excepted = format!("import requests\nrequests.get('a')  # lurcher-ok {RULE}\n");
    project.write("security/testdata/a project/client/http.py", excepted);
    project.run(&["rules", "test"]).expect(0).says("2 examples passed, with 2 expected findings.");
    let named = project.run(&["rules", "test", "security/testdata/calls.py", "--format", "json"]);
    assert_eq!(named.expect(0).json()["examples"][0]["expected"][1], RULE);
    project.scan(&[]).never_says("testdata/calls.py");
}

#[test]
fn an_example_fails_for_whatever_could_hide_a_wrong_rule() {
    let project = ruled();
    for (name, text) in [
        ("missed.py", MARKED.replacen("get", "post", 1)),
        ("surplus.py", MARKED.replace("head", "get")),
        ("misspelt.py", MARKED.replace("ok acme-no-raw-requests", "ok acme-no-raw-request")),
        ("unmarked.py", "import requests\n".to_owned()),
        ("broken.py", format!("# lurcher-ok {RULE}\ndef (((:\n")),
        ("unread.rs", format!("fn main() {{}} // lurcher-ok {RULE}\n")),
    ] {
        project.write(&format!("security/testdata/{name}"), text);
    }
    project
        .run(&["rules", "test"])
        .expect(1)
        .says(&format!("security/testdata/missed.py:3: {RULE} is expected, and not reported"))
        .says(&format!("surplus.py:8: {RULE} is reported, and not expected"))
        .says("misspelt.py:8: there is no rule")
        .says("unmarked.py: no comment says")
        .says("broken.py:2: 1 line did not parse")
        .says("unread.rs: it holds no code or configuration that lurcher analyses")
        .says("6 of 6 examples failed.");
}
