//! The life of findings, through `lurcher scan` and `lurcher findings`. review/life.rs has what
//! needs a model.

mod absence;
mod baseline;
mod causes;
mod ci;
mod command;
mod fixing;
mod groups;
mod guard_code;
mod info;
mod secrets;
mod waivers;

use serde_json::Value;

use crate::support::{PROGRAM, Project, Ran};

/// The start of a Flask application with logins and a database.
const SHOP: &str = r#"from flask import Flask, abort, jsonify, request
from flask_login import current_user, login_required
from flask_sqlalchemy import SQLAlchemy

app = Flask(__name__)
db = SQLAlchemy(app)
"#;

impl Project {
    /// Every finding of the current branch.
    pub fn tracked(&self) -> Vec<Value> {
        let listed = self
            .run(&["findings", "--status", "all", "--sort", "place", "--format", "json"])
            .expect(0)
            .json();
        listed["findings"].as_array().unwrap().clone()
    }

    /// Such as `store.py open`, by place.
    pub fn statuses(&self) -> Vec<String> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        self.tracked()
            .iter()
            .map(|it| format!("{} {}", text(&it["file"]), text(&it["status"])))
            .collect()
    }

    /// Such as `open not-examined`, by place: the status of each of a rule's findings, and why it
    /// is not reported.
    pub fn standings(&self, rule: &str) -> Vec<String> {
        let standing =
            |it: &Value| format!("{} {}", it["status"], it["absence"]["reason"]).replace('"', "");
        self.tracked()
            .iter()
            .filter(|it| it["rule"] == rule)
            .map(|it| standing(it).replace(" null", ""))
            .collect()
    }

    /// A scan on another machine, which has a home of its own.
    fn scan_elsewhere(&self, arguments: &[&str]) -> Ran {
        Ran::of(
            self.command(PROGRAM)
                .arg("scan")
                .args(arguments)
                .env("LURCHER_HOME", Project::new(&[]).home()),
        )
    }

    /// Of the first finding by place.
    pub fn first_id(&self) -> String {
        self.tracked()[0]["id"].as_str().unwrap().to_owned()
    }

    /// Scans, and calls the first finding a false positive. Returns its id.
    pub fn waive(&self) -> String {
        self.scan(&[]).expect(1);
        let id = self.first_id();
        self.triage(&id, &["--status", "false-positive"]).expect(0);
        id
    }

    pub fn triage(&self, id: &str, options: &[&str]) -> Ran {
        self.run(
            &[
                &["findings", "triage", id, "--author", "kim", "--reason", "Checked upstream"],
                options,
            ]
            .concat(),
        )
    }

    fn rename(&self, from: &str, to: &str) {
        self.write(to, self.read(from));
        std::fs::remove_file(self.path(from)).unwrap();
    }

    fn mend(&self) {
        self.edit(
            "store.py",
            r#"f"SELECT * FROM pet WHERE name = '{name}'""#,
            r#""SELECT * FROM pet WHERE name = ?", [name]"#,
        );
    }

    fn add_source(&self) {
        let route = "\n@app.post(\"/import\")\ndef load():\n    find(request.form[\"pet\"])\n    return \"done\"\n";
        self.write("views.py", self.read("views.py") + route);
    }
}
