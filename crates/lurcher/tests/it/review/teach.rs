//! `lurcher teach`: the gaps that it lists, and what becomes of a model's drafts.

use serde_json::json;

use super::script::{Answer, Model, diligent, tool};
use super::{Bench, finding, hunted};

const APP: &str = r#"import os

from acme import text, web


@web.endpoint("/entries", verb="GET")
def entries(call):
    os.system("list " + text.tidy(call.field("account")))


@web.endpoint("/totals", verb="GET")
def totals(call):
    return "none"


@web.endpoint("/close", verb="POST")
def close(call):
    return "closed"
"#;

const FRAMEWORK: &str = r#"language = "python"
[protocol.acme]
parameters = ["acme.web.Call"]
[[route]]
path = "acme.web.endpoint"
protocol = "acme"
url = "0"
methods = "verb"
handler = "<decorated>"
[[source]]
path = "acme.web.Call.field"
origin = "query"
"#;

const SANITIZER: &str =
    "language = 'python'\n[[sanitizer]]\npath = 'acme.text.tidy'\ncleans = 'all'\n";

fn draft(spec: &str, line: u32) -> Answer {
    let answer = json!({ "summary": "Acme.", "spec": spec, "file_path": "app.py", "line": line });
    tool("submit_spec", answer)
}

#[test]
fn a_draft_goes_back_until_it_loads_and_matches_and_is_written_only_when_asked() {
    let bench = Bench::new(&[("app.py", APP)]);
    bench.run(&["teach"]).expect(0).says("framework  app.py:6").says("3 handlers");
    let model = Model::start(|call| match call.turn() {
        0 => draft(&FRAMEWORK.replace("[[route]]", "[[rout]]"), 6),
        1 if call.last().contains("did you mean `route`") => {
            draft(&FRAMEWORK.replace("acme.", "other."), 6)
        }
        2 if call.last().contains("matches nothing on that line") => draft(FRAMEWORK, 6),
        3 if call.last().contains("It adds 3 routes") => draft(FRAMEWORK, 6),
        _ => draft("", 6),
    });
    let arguments = ["teach", "--only", "framework"];
    let ran = bench.with(&model, &arguments).expect(0).never_says("REMOVES");
    ran.says("+ route GET /entries at app.py:7").says("+ finding command-injection at app.py:8");
    let calls = model.take_calls();
    assert!(calls.len() == 4 && calls[3].last().contains("- GET /entries at app.py:7"));
    assert!(calls[0].opening().contains("acme.web.endpoint"), "{}", calls[0].opening());
    assert!(bench.run(&["routes"]).stdout.matches("GET").count() == 0);

    bench.project.write("specs/framework-1.toml", "language = 'python'\n");
    bench.with(&model, &[&arguments[..], &["--write", "specs"]].concat()).expect(0);
    assert_eq!(bench.project.read("specs/framework-1.toml"), "language = 'python'\n");
    assert_eq!(
        bench.project.scan(&["--specs", "specs"]).findings(),
        ["command-injection app.py:8"]
    );
}

#[test]
fn a_draft_that_removes_a_finding_is_marked_and_no_scan_loads_it() {
    let settings = ("lurcher.toml", "specs = ['specs']");
    let bench = Bench::new(&[("app.py", APP), ("specs/acme.toml", FRAMEWORK), settings]);
    bench.run(&["teach"]).says("validator  app.py:8").says("`text.tidy`").never_says("framework");
    let model = Model::start(|_| draft(SANITIZER, 8));
    let ran = bench.with(&model, &["teach", "--write", "specs"]).expect(0);
    ran.says("REMOVES FINDINGS").says("- finding command-injection at app.py:8");
    assert!(bench.project.read("specs/validator-1.toml.draft").contains("acme.text.tidy"));
    assert_eq!(bench.project.scan(&[]).findings(), ["command-injection app.py:8"]);
}

#[test]
fn a_model_may_decline_and_one_that_is_down_leaves_the_work_incomplete() {
    let bench = Bench::new(&[("app.py", APP)]);
    let declining = Model::start(|_| draft("", 6));
    let listed = bench.with(&declining, &["teach", "-f", "json", "--write", "specs"]).expect(0);
    assert!(listed.json()["drafts"][0]["spec"].is_null() && !bench.project.path("specs").exists());
    let down = Model::start(|_| (503, json!("down for the night")));
    bench.with(&down, &["teach"]).expect(3).says("down for the night");
}

#[test]
fn a_draft_that_leaves_handlers_unseen_is_told_so_and_is_kept_if_no_better_one_follows() {
    let other =
        APP.replace("acme", "other").replace("\"/", "\"/pages/").replace("def ", "def page_");
    let bench = Bench::new(&[("app.py", APP), ("pages.py", &other)]);
    let model = Model::start(|call| match call.turn() {
        0 if !call.opening().contains("No tools are left") => draft(FRAMEWORK, 6),
        _ => draft("not TOML", 6),
    });
    let ran = bench.with(&model, &["teach", "--only", "framework"]).expect(0);
    ran.says("+ route GET /entries").says("still unseen at pages.py:6");
    assert!(model.take_calls()[1].last().contains("still unseen at pages.py:6"));
}

fn teaching(spec: String) -> Model {
    Model::start(move |call| if call.role() == "other" { draft(&spec, 6) } else { diligent(call) })
}

#[test]
fn a_draft_that_only_adds_serves_its_review_and_closes_no_gap() {
    let sink = "[[sink]]\npath = 'acme.text.tidy'\nrule = 'sql-injection'\n";
    let (bench, model) = (Bench::new(&[("app.py", APP)]), teaching(format!("{FRAMEWORK}{sink}")));
    let ran = bench.review(&model, &["--teach"]).says("gave this review 3 routes and ");
    let report = ran.says("no route was found for 3 handlers").json();
    let found = finding(&report, "sql-injection");
    assert!(found["origin"] == "hunt" && found["verdict"]["outcome"] == "confirmed", "{found:#}");
    assert!(hunted(&model).contains("> GET /entries: "));
    assert_eq!(bench.run(&["routes"]).stdout.matches("GET").count(), 0);
}

#[test]
fn a_draft_that_removes_a_finding_serves_no_review() {
    let flask = "import os\nfrom acme import text\nfrom flask import Flask, request\napp = Flask(__name__)\n@app.get('/old')\ndef old():\n    os.system(text.tidy(request.args['a']))\n";
    let bench = Bench::new(&[("app.py", APP), ("old.py", flask)]);
    let model = teaching(format!("{FRAMEWORK}{}", SANITIZER.split_once('\n').unwrap().1));
    let ran = bench.review(&model, &["--teach"]).says("was not used, since it takes findings");
    assert!(ran.findings().contains(&"command-injection old.py:7".to_owned()));
    assert!(!hunted(&model).contains("> GET /entries: "));
}
