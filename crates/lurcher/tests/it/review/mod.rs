//! Review by a model, end to end, against scripted servers.

mod briefing;
mod budget;
mod cache;
mod causes;
mod commands;
mod dossier;
mod hunt;
mod indirect;
mod life;
mod merging;
mod own_rules;
pub mod script;
mod slices;
mod teach;
mod trust;

use std::process::Command;

use serde_json::Value;

use crate::support::{PROGRAM, Project, Ran, STORE, VIEWS};
use script::{Call, Model};

/// Three routes, so a surface of their own. Line 19 trusts a price, which only Hunt can see.
const ORDERS: &str = r#"from flask import request
from views import app
import ledger


@app.get("/orders/count")
def count():
    return {"count": ledger.count()}


@app.get("/orders/terms")
def terms():
    return {"days": 30}


@app.post("/orders/quote")
def quote():
    amount = 2
    ledger.add(amount * request.json["price"])
    return {}
"#;

const LEDGER: &str = "TOTALS = []\n\n\ndef count():\n    return len(TOTALS)\n\n\ndef add(total):\n    TOTALS.append(total)\n";

const INJECTION: &str = "sql-injection store.py:6";
const PRICE: &str = "logic-flaw orders.py:19";

/// A project, and beside it a home and model settings that nothing else uses.
struct Bench {
    project: Project,
    outside: Project,
}

impl Bench {
    fn new(files: &[(&str, &str)]) -> Self {
        Self {
            project: Project::new(files),
            outside: Project::new(&[("models.toml", "[openai]\nretries = 0\n")]),
        }
    }

    fn shop() -> Self {
        Self::new(&[
            ("views.py", VIEWS),
            ("store.py", STORE),
            ("orders.py", ORDERS),
            ("ledger.py", LEDGER),
        ])
    }

    fn set(&self, settings: &str) {
        self.outside.write("models.toml", format!("[openai]\nretries = 0\n{settings}"));
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.project.command(PROGRAM);
        command.args(arguments).env("LURCHER_HOME", self.outside.path("home"));
        command.env("LURCHER_MODEL_SETTINGS", self.outside.path("models.toml"));
        command
    }

    fn run(&self, arguments: &[&str]) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    fn with(&self, model: &Model, arguments: &[&str]) -> Ran {
        Ran::of(self.command(arguments).args([
            "--model",
            "openai:scripted",
            "--base-url",
            &model.url,
        ]))
    }

    fn review(&self, model: &Model, arguments: &[&str]) -> Ran {
        self.with(model, &[&["scan", "--format", "json"], arguments].concat())
    }
}

/// Sorted, since calls run at once.
fn roles(calls: &[Call]) -> Vec<&'static str> {
    let mut roles: Vec<_> = calls.iter().map(Call::role).collect();
    roles.sort_unstable();
    roles
}

/// The first message of every Hunt conversation.
fn hunted(model: &Model) -> String {
    let calls = model.take_calls();
    calls.iter().filter(|call| call.role() == "hunt").map(Call::opening).collect()
}

fn finding<'a>(report: &'a Value, rule: &str) -> &'a Value {
    let found =
        report["findings"].as_array().unwrap().iter().find(|finding| finding["rule"] == rule);
    found.unwrap_or_else(|| panic!("no {rule} in {report:#}"))
}

fn has(ran: &Ran, finding: &str) -> bool {
    ran.findings().iter().any(|found| found == finding)
}
