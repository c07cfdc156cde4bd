//! What Analysis is shown beside a claim, and what its verdict may change.

use serde_json::{Value, json};

use super::script::{Call, DONE, Model, diligent, reply, tool, verdict};
use super::{Bench, PRICE, finding, has};
use crate::support::token;

fn analysis_of(calls: &[Call], claim: &str) -> String {
    let is_its_own = |call: &&Call| {
        call.role() == "analysis" && call.claims().iter().any(|it| it.contains(claim))
    };
    calls
        .iter()
        .find(is_its_own)
        .unwrap_or_else(|| panic!("no analysis of {claim}"))
        .opening()
        .into()
}

fn reporting_with(other_place: Value) -> Model {
    Model::start(move |call| match call.report("[\"price\"]", 840) {
        Some((name, mut report)) if call.role() == "hunt" && call.turn() == 0 => {
            report["other_places"] = json!([other_place]);
            reply(DONE, [(name, report)])
        }
        _ if call.role() == "hunt" => reply(DONE, []),
        _ => diligent(call),
    })
}

#[test]
fn a_reports_other_places_are_checked_and_shown_apart_from_its_trace() {
    let model = reporting_with(
        json!({ "file_path": "orders.py", "line": 13, "quote": "return {\"days\": 30}" }),
    );
    assert!(has(&Bench::shop().review(&model, &[]).expect(1), PRICE));
    let opening = analysis_of(&model.take_calls(), "CWE-840");
    assert!(opening.contains("sink 19\nIt also rests on: orders.py:13\n"), "{opening}");
    assert!(opening.contains("def terms():"), "{opening}");

    let model = reporting_with(
        json!({ "file_path": "orders.py", "line": 13, "quote": "refund(everything)" }),
    );
    assert!(!has(&Bench::shop().review(&model, &[]).expect(1), PRICE));
}

#[test]
fn a_secret_comes_with_its_uses_and_a_new_use_is_judged_again() {
    let (bench, model) = (Bench::shop(), Model::start(diligent));
    bench.project.write("keys.py", format!("FORGE_TOKEN = \"{}\"\n", token('a')));
    bench
        .project
        .write("sync.py", "import keys\n# FORGE_TOKEN is a quokka\nOLD_FORGE_TOKEN = None\n");
    bench.review(&model, &[]).expect(1);
    assert!(
        analysis_of(&model.take_calls(), "keys.py:1").contains("No other use of `FORGE_TOKEN`")
    );

    bench.project.write("sync.py", "import keys\nconnect(keys.FORGE_TOKEN)  # quokka\n");
    bench.review(&model, &[]).expect(1);
    let opening = analysis_of(&model.take_calls(), "keys.py:1");
    assert!(
        opening.contains("2| connect(keys.FORGE_TOKEN)\n") && !opening.contains("No other use"),
        "{opening}"
    );
}

/// It reports two lines of one function, and gives the first one verdict and the second another.
fn reporting_twice(first: &'static str) -> Model {
    Model::start(move |call| match (call.role(), call.claims().len()) {
        ("hunt", _) => reply(
            DONE,
            [call.report("amount = 2", 193), call.report("[\"price\"]", 840)].into_iter().flatten(),
        ),
        ("analysis", 2) => {
            let ruling = |(claim, verdict)| {
                let citations = [call.cite("amount = 2")];
                let answer = json!({ "claims": [claim], "reason": "", "verdict": verdict, "citations": citations });
                ("submit_verdict", answer)
            };
            reply("", [(1, first), (2, "duplicate")].map(ruling))
        }
        _ => diligent(call),
    })
}

#[test]
fn two_reports_in_one_function_are_judged_together_and_apart_from_the_engines_findings() {
    let model = reporting_twice("confirmed");
    let ran = Bench::shop().review(&model, &[]).expect(1);
    assert_eq!(ran.set_aside("duplicate"), [PRICE]);
    let opening = analysis_of(&model.take_calls(), "CWE-840");
    assert_eq!(opening.matches("def quote").count(), 1, "{opening}");
    assert!(!opening.contains("CWE-89") && !opening.contains("Flagged nearby"), "{opening}");
}

#[test]
fn a_repeat_is_judged_again_when_what_it_repeats_is_not_confirmed() {
    let report = Bench::shop().review(&reporting_twice("unsure"), &[]).expect(1).json();
    assert_eq!(finding(&report, "logic-flaw")["cwe"], 840);
}

fn rating_low() -> Model {
    Model::start(|call| match call.role() {
        "analysis" => tool(
            "submit_verdict",
            json!({ "reason": "", "verdict": "confirmed", "citations": [call.cite_the_claim()], "severity": "low" }),
        ),
        _ => diligent(call),
    })
}

#[test]
fn a_verdict_rates_a_report_and_never_an_engine_finding() {
    let model = rating_low();
    let bench = Bench::shop();
    for _fresh_then_cached in 0..2 {
        let report = bench.review(&model, &[]).expect(1).json();
        assert_eq!(finding(&report, "logic-flaw")["severity"], "low");
        assert_eq!(finding(&report, "sql-injection")["severity"], "high");
    }
}

#[test]
fn the_teams_severity_for_an_imported_rule_wins_over_a_verdicts() {
    let (bench, model) = (Bench::shop(), rating_low());
    let place =
        json!({ "artifactLocation": { "uri": "orders.py" }, "region": { "startLine": 13 } });
    let result = json!({
        "ruleId": "terms.fixed", "level": "error", "message": { "text": "The terms are fixed." },
        "locations": [{ "physicalLocation": place }],
    });
    let run = json!({ "tool": { "driver": { "name": "other" } }, "results": [result] });
    bench.project.write("other.sarif", json!({ "version": "2.1.0", "runs": [run] }).to_string());
    let imported = || {
        let report = bench.review(&model, &["--import", "other.sarif"]).expect(1).json();
        let mut findings = report["findings"].as_array().unwrap().iter();
        findings.find(|it| it["rule"].as_str().unwrap().contains("terms.fixed")).unwrap().clone()
    };
    let rated = imported();
    assert_eq!(rated["severity"], "low");
    bench.project.write("lurcher.toml", format!("[rules]\n{} = 'critical'\n", rated["rule"]));
    assert_eq!(imported()["severity"], "critical");
}

#[test]
fn a_password_that_is_a_plain_word_leaves_the_claim_whole() {
    let (bench, model) = (Bench::shop(), Model::start(diligent));
    bench.project.write(
        "accounts.sql",
        "INSERT INTO users (name, password) VALUES ('admin', 'password');\n",
    );
    bench.review(&model, &[]).expect(1);
    let opening = analysis_of(&model.take_calls(), "accounts.sql:1");
    assert!(opening.contains("An account's password is written here."), "{opening}");
    assert!(!opening.contains("'password'"), "{opening}");
}

#[test]
fn a_finding_that_the_model_disputes_is_not_shown_to_it_as_reported() {
    for (judgement, is_listed) in [("confirmed", true), ("dismissed", false)] {
        let model = Model::start(move |call| match call.role() {
            "hunt" => reply(DONE, call.report("db.execute", 840)),
            "analysis" => verdict(judgement, call.cite_the_claim()),
            _ => diligent(call),
        });
        Bench::shop().review(&model, &[]).expect(1);
        let opening = analysis_of(&model.take_calls(), "CWE-840");
        assert_eq!(
            opening.contains("Flagged nearby, and judged separately:\n- store.py:6"),
            is_listed,
            "{opening}"
        );
    }
}

#[test]
fn a_setting_can_be_dismissed_by_its_neighbour_and_not_by_another_file() {
    let settings = "INSTALLED_APPS = ['corsheaders']\nCORS_ALLOW_ALL_ORIGINS = True\nCORS_ALLOW_METHODS = ['GET']\n";
    for (file, line, quote, count) in
        [("settings.py", 3, "CORS_ALLOW_METHODS", 1), ("other.py", 1, "LIMIT", 0)]
    {
        let model = Model::start(move |call| match call.role() {
            "analysis" => {
                verdict("dismissed", json!({ "file_path": file, "line": line, "quote": quote }))
            }
            _ => diligent(call),
        });
        let bench = Bench::new(&[("settings.py", settings), ("other.py", "LIMIT = 1\n")]);
        assert_eq!(bench.review(&model, &[]).set_aside("dismissed").len(), count, "{file}");
    }
}
