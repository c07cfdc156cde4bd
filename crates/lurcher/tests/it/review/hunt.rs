//! What Discovery and Hunt are given, and what becomes of their answers.

use serde_json::json;

use super::script::{DONE, Model, diligent, reply, tool, verdict};
use super::{Bench, PRICE, finding, has, hunted, roles};

const AXUM_MAIN: &str = r#"mod notes;
mod store;

use axum::{Router, routing::get};

#[tokio::main]
async fn main() {
    let app = Router::new().route("/notes/{id}", get(notes::show));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:3000").await.unwrap();
    axum::serve(listener, app).await.unwrap();
}
"#;

const AXUM_NOTES: &str = r#"use axum::{Json, extract::Path};

use crate::store::{Note, User, load_note};

pub async fn show(_user: User, Path(id): Path<u64>) -> Json<Note> {
    Json(load_note(id).await)
}
"#;

const AXUM_STORE: &str = r#"pub struct User(pub u64);

pub struct Note {
    pub owner: u64,
}

pub async fn load_note(id: u64) -> Note {
    Note { owner: id }
}
"#;

#[test]
fn a_rust_service_is_hunted_with_navigation_only() {
    let bench = Bench::new(&[
        ("src/main.rs", AXUM_MAIN),
        ("src/notes.rs", AXUM_NOTES),
        ("src/store.rs", AXUM_STORE),
    ]);
    bench.project.scan(&[]).expect(3);
    let model = Model::start(|call| match call.role() {
        "hunt" if call.turn() == 0 => tool("find_references", json!({ "symbol": "load_note" })),
        "hunt" if call.last().contains("src/notes.rs") => {
            reply(DONE, call.report("Json(load_note", 639))
        }
        _ => diligent(call),
    });
    assert_eq!(bench.review(&model, &[]).expect(1).findings(), ["idor src/notes.rs:6"]);
    let analysis = model.take_calls().pop().unwrap();
    assert!(
        analysis.cite("Note { owner: id }").is_some(),
        "Analysis is shown what the function calls"
    );
}

#[test]
fn hunt_is_shown_its_handlers_their_callees_and_what_is_found_and_cannot_repeat_it() {
    let model = Model::start(|call| match call.role() {
        "hunt" => reply(
            DONE,
            [call.report("db.execute", 89), call.report("find(request", 564)].into_iter().flatten(),
        ),
        _ => diligent(call),
    });
    let bench = Bench::shop();
    assert_eq!(bench.review(&model, &[]).expect(1).findings(), bench.project.scan(&[]).findings());
    let calls = model.take_calls();
    let pets = calls
        .iter()
        .find(|call| call.role() == "hunt" && call.opening().contains("GET /pets"))
        .unwrap();
    assert!(
        pets.cite("db.execute").is_some() && pets.opening().contains("again:\n- store.py:6"),
        "{}",
        pets.opening()
    );
    assert!(pets.opening().starts_with("Project: Python, Flask. A shop."), "{}", pets.opening());
}

#[test]
fn a_report_is_a_finding_only_once_analysis_confirms_it() {
    let model = Model::start(|call| match call.role() {
        "analysis" => verdict("unsure", call.cite_the_claim()),
        _ => diligent(call),
    });
    let ran = Bench::shop().review(&model, &[]).expect(1);
    assert!(!has(&ran, PRICE) && ran.set_aside("hidden").contains(&PRICE.to_owned()));
}

#[test]
fn a_report_can_be_suppressed_like_any_finding() {
    let bench = Bench::shop();
    bench.project.edit(
        "orders.py",
        "[\"price\"])",
        "[\"price\"])  # lurcher-ignore logic-flaw: staff only",
    );
    assert_eq!(bench.review(&Model::start(diligent), &[]).set_aside("suppressed"), [PRICE]);
}

#[test]
fn discovery_drops_a_lead_with_its_reason_and_keeps_one_that_it_does_not_answer() {
    let bench = Bench::new(&[(
        "jobs.py",
        "import os\n\ndef pack(name):\n    os.system('tar ' + name)\n\ndef ship(name):\n    os.system('tar ' + name)\n",
    )]);
    let model = Model::start(|call| match call.role() {
        "discovery" => tool(
            "submit_decisions",
            json!({ "decisions": [{ "lead": 1, "keep": false, "reason": "Never called." }] }),
        ),
        _ => diligent(call),
    });
    let ran = bench.review(&model, &[]).expect(1).says("Never called.");
    assert_eq!(ran.set_aside("dropped"), ["command-injection jobs.py:4"]);
    assert_eq!(finding(&ran.json(), "command-injection")["location"]["line"], 7);
    assert_eq!(roles(&model.take_calls()), ["analysis", "discovery", "hunt", "threat-model"]);
}

#[test]
fn a_role_can_have_a_model_of_its_own() {
    let model = Model::start(diligent);
    Bench::shop().review(&model, &["--role-model", "hunt=openai:large"]).expect(1);
    assert!(
        model
            .take_calls()
            .iter()
            .all(|call| (call.body["model"] == "large") == (call.role() == "hunt"))
    );
}

#[test]
fn a_lead_goes_to_the_agent_that_has_its_line_and_its_sibling_is_no_step_of_a_trace() {
    let routes = |resource: &str, check: &str| {
        format!(
            r#"const {{ Pool }} = require("pg");
const app = require("express")();
const pool = new Pool();
app.get("/{resource}/terms", (req, res) => res.sendStatus(200));
app.get("/{resource}/hours", (req, res) => res.sendStatus(200));
app.post("/{resource}/seats", async (req, res) => {{
  {check}
  await pool.query("UPDATE shows SET seats = $1", [req.body.count]);
}});
"#
        )
    };
    let (checked, unchecked) = (
        routes("stalls", "if (req.body.count < 1) return res.sendStatus(400);"),
        routes("boxes", ""),
    );
    let model = Model::start(diligent);
    Bench::new(&[("stalls.js", &checked), ("boxes.js", &unchecked)]).review(&model, &[]);
    let calls = model.take_calls();
    let opening = |role, text| {
        calls
            .iter()
            .find(|call| call.role() == role && call.opening().contains(text))
            .expect(text)
            .opening()
    };
    assert!(opening("hunt", "GET /boxes/terms").contains("can prove:\n- boxes.js:8"));
    assert!(!opening("hunt", "GET /stalls/terms").contains("boxes.js:8"));
    let analysis = opening("analysis", "(CWE-20) at boxes.js:8");
    assert!(
        analysis.contains("\nCompare with: stalls.js:") && !analysis.contains("evidence"),
        "{analysis}"
    );
}

#[test]
fn a_surface_that_a_model_adds_is_read_again_only_in_a_thorough_review() {
    let model = Model::start(|call| match call.role() {
        "threat-model" => {
            let further = json!({ "name": "Quoting", "description": "Prices.", "risk": "high", "endpoints": ["POST /orders/quote"], "files": [] });
            let answer = json!({ "summary": "", "trust_boundaries": [], "sensitive_data": [], "surfaces": [], "further_surfaces": [further] });
            tool("submit_threat_model", answer)
        }
        _ => diligent(call),
    });
    for (arguments, readings) in [(&[][..], 1), (&["--thorough"], 2)] {
        Bench::shop().review(&model, arguments).expect(1);
        assert_eq!(hunted(&model).matches("def quote").count(), readings);
    }
}
