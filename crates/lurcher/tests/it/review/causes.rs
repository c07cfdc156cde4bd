//! Claims that are judged together, and the verdict `duplicate`.

use serde_json::{Value, json};

use super::script::{Call, Model, diligent, reply, verdict};
use super::{Bench, roles};

/// Leads on lines 5, 6 and 10.
const JOBS: &str = "import os


def pack(name):
    os.system('tar ' + name)
    os.system('gzip ' + name)


def ship(port):
    os.system('scp ' + port)
";

fn judging(script: impl Fn(&Call) -> Vec<Value> + Send + Sync + 'static) -> Model {
    Model::start(move |call| match call.role() {
        "analysis" => reply("", script(call).into_iter().map(|it| ("submit_verdict", it))),
        _ => diligent(call),
    })
}

fn ruling(claim: u32, verdict: &str, citation: Option<Value>) -> Value {
    json!({ "claims": [claim], "reason": "Scripted.", "verdict": verdict, "citations": [citation] })
}

fn analyses(model: &Model) -> Vec<Call> {
    model.take_calls().into_iter().filter(|call| call.role() == "analysis").collect()
}

#[test]
fn claims_share_a_conversation_and_their_code_and_a_duplicate_is_not_called_dismissed() {
    let model = judging(|call| {
        vec![
            ruling(1, "confirmed", call.cite("tar")),
            ruling(2, "duplicate", call.cite("tar")),
            ruling(3, "dismissed", call.cite("def ship")),
        ]
    });
    let bench = Bench::new(&[("jobs.py", JOBS)]);
    for calls in [1, 0] {
        let ran = bench.review(&model, &[]).expect(1);
        assert_eq!(ran.findings(), ["command-injection jobs.py:5"]);
        assert_eq!(ran.set_aside("duplicate"), ["command-injection jobs.py:6"]);
        assert_eq!(ran.set_aside("dismissed"), ["command-injection jobs.py:10"]);
        let made = analyses(&model);
        assert_eq!(made.len(), calls);
        assert!(made.iter().all(|call| call.opening().matches("def pack").count() == 1));
        for aside in ran.json()["set_aside"].as_array().unwrap() {
            let id = aside["candidate"]["id"].as_str().unwrap();
            bench.run(&["transcript", id]).expect(0).says("submit_verdict");
        }
    }

    bench.project.edit("jobs.py", "scp", "rsync");
    bench.review(&Model::start(diligent), &[]).expect(1);
    assert_eq!(bench.review(&model, &[]).findings().len(), 2, "only the edited one was rejudged");
}

#[test]
fn a_verdict_for_all_holds_only_for_the_claims_whose_code_it_cites() {
    let model = Model::start(|call| match (call.role(), call.claims().len()) {
        ("analysis", 3) => verdict("dismissed", call.cite("def ship").unwrap()),
        _ => diligent(call),
    });
    let ran = Bench::new(&[("jobs.py", JOBS)]).review(&model, &[]).expect(1);
    assert_eq!(ran.set_aside("dismissed"), ["command-injection jobs.py:10"]);
    assert_eq!(ran.findings(), ["command-injection jobs.py:5", "command-injection jobs.py:6"]);
    assert_eq!(analyses(&model).iter().map(|it| it.claims().len()).collect::<Vec<_>>(), [3, 2]);
}

#[test]
fn a_duplicate_of_a_claim_that_falls_is_judged_again() {
    let model = judging(|call| match call.claims().len() {
        3 => vec![
            ruling(1, "dismissed", call.cite("def pack")),
            ruling(2, "duplicate", call.cite("tar")),
            ruling(3, "dismissed", call.cite("def ship")),
        ],
        _ => vec![ruling(1, "confirmed", call.cite("gzip"))],
    });
    let bench = Bench::new(&[("jobs.py", JOBS)]);
    for calls in [2, 0] {
        assert_eq!(bench.review(&model, &[]).findings(), ["command-injection jobs.py:6"]);
        assert_eq!(analyses(&model).len(), calls);
    }
}

#[test]
fn calling_a_finding_a_duplicate_does_not_remove_it() {
    let routes = "import os, vendor
from flask import Flask, request
app = Flask(__name__)
@app.get('/pack')
def pack():
    name = vendor.tidy(request.args['name'])
    os.system('tar ' + name)
    os.system('gzip ' + name)
";
    let model = judging(|call| {
        vec![ruling(1, "confirmed", call.cite("tar")), ruling(2, "duplicate", call.cite("tar"))]
    });
    let report = Bench::new(&[("app.py", routes)]).review(&model, &[]).expect(1).json();
    let findings = report["findings"].as_array().unwrap().iter();
    let outcomes: Vec<_> = findings.map(|it| &it["verdict"]["outcome"]).collect();
    assert_eq!(outcomes, ["confirmed", "duplicate"]);
}

#[test]
fn a_long_function_is_shown_only_at_its_steps_and_tests() {
    let filler =
        |name: &str| -> String { (0..30).map(|n| format!("    {name}_{n}()\n")).collect() };
    let routes = format!(
        "import os, vendor
from flask import Flask, request
app = Flask(__name__)
@app.get('/pack')
def pack():
    name = vendor.tidy(request.args['name'])
{}    if vendor.is_odd(name):
        return 'no'
{}    os.system('tar ' + name)
{}",
        filler("early"),
        filler("middle"),
        filler("late")
    );
    let model = Model::start(diligent);
    Bench::new(&[("app.py", &routes)]).review(&model, &[]).expect(1);
    let calls = analyses(&model);
    assert_eq!(roles(&calls), ["analysis"]);
    for (text, is_shown) in [
        ("vendor.tidy", true),
        ("is_odd", true),
        ("'no'", true),
        ("middle_9", false),
        ("late_9", false),
    ] {
        assert_eq!(calls[0].cite(text).is_some(), is_shown, "{text}");
    }
}

#[test]
fn no_model_is_asked_about_info_even_when_it_is_shown() {
    let model = Model::start(diligent);
    let settings = "[rules]\ncommand-injection = \"info\"\n";
    let bench = Bench::new(&[("jobs.py", JOBS), ("lurcher.toml", settings)]);
    let ran = bench.review(&model, &["--min-severity", "info", "--min-confidence", "low"]);
    assert_eq!(ran.expect(0).findings().len(), 3);
    assert!(roles(&model.take_calls()).iter().all(|it| !["discovery", "analysis"].contains(it)));
}

#[test]
fn a_dismissal_that_is_sent_back_is_repaired_in_its_own_conversation() {
    let routes = "import os, vendor
from flask import Flask, request
app = Flask(__name__)
@app.get('/pack')
def pack():
    name = vendor.tidy(request.args['name'])
    os.system('tar ' + name)
    os.system('gzip ' + name)
";
    let model = judging(|call| match call.turn() {
        0 => vec![
            ruling(1, "confirmed", call.cite("tar")),
            ruling(2, "dismissed", call.cite("gzip")),
        ],
        _ => vec![ruling(2, "dismissed", call.cite("vendor.tidy"))],
    });
    let ran = Bench::new(&[("app.py", routes)]).review(&model, &[]).expect(1);
    assert_eq!(ran.set_aside("dismissed"), ["command-injection app.py:8"]);
    let calls = analyses(&model);
    assert!(calls.len() == 2 && calls[1].last().contains("for claim 2, no citation shows"));
}

#[test]
fn a_lead_of_low_severity_is_put_to_hunt_and_judged_only_in_a_thorough_review() {
    let model = Model::start(diligent);
    let settings = "[rules]\ncommand-injection = \"low\"\n";
    let bench = Bench::new(&[("jobs.py", JOBS), ("lurcher.toml", settings)]);
    bench.review(&model, &[]).expect(0).says("No verdict was sought for 3 leads of low severity");
    let calls = model.take_calls();
    assert_eq!(roles(&calls), ["hunt", "threat-model"]);
    assert!(calls[1].opening().contains("can prove:\n- jobs.py:5,6,10"), "{}", calls[1].opening());
    let ran = bench.review(&model, &["--thorough"]).never_says("No verdict was sought");
    assert_eq!(ran.findings().len(), 3);
}

#[test]
fn a_duplicate_may_cite_any_finding_that_its_conversation_lists() {
    let routes = "import os
from flask import Flask, request
app = Flask(__name__)
@app.get('/pack')
def pack():
    os.system('tar ' + request.args['name'])
    os.system('gzip ' + stored())

def ship(port):
    os.system('scp ' + port)
";
    let model = judging(|call| match call.claims().len() {
        2 => vec![
            ruling(1, "dismissed", call.cite("def pack")),
            ruling(2, "duplicate", call.cite("tar")),
        ],
        _ => vec![ruling(1, "confirmed", Some(call.cite_the_claim()))],
    });
    let ran = Bench::new(&[("app.py", routes)]).review(&model, &[]).expect(1);
    assert_eq!(ran.set_aside("duplicate"), ["command-injection app.py:10"]);
}
