//! What Hunt is told of the code that it reads: reach, the learnt policy, and what was not decided.

use super::script::{Model, diligent};
use super::{Bench, hunted};

const NOTES: &str = r#"from flask import Flask, request
from flask_login import current_user, login_required
from flask_sqlalchemy import SQLAlchemy

from acme import porter

app = Flask(__name__)
db = SQLAlchemy(app)


class Note(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    owner_id = db.Column(db.Integer)


@app.get("/notes/<id>")
@login_required
def show(id):
    return Note.query.filter_by(id=id, owner_id=current_user.id).one().title


@app.get("/notes/<id>/size")
@login_required
def size(id):
    return Note.query.filter_by(id=id, owner_id=current_user.id).one().size


@app.delete("/notes/<id>")
@login_required
def remove(id):
    Note.query.filter_by(id=id).delete()


@app.get("/notes/hours")
def hours():
    return "9 to 5"


@app.get("/notes/cellar")
@porter.auth_required
def cellar():
    return "cold"
"#;

#[test]
fn each_handler_comes_with_its_reach_and_a_lapse_with_the_policy_that_it_breaks() {
    let model = Model::start(diligent);
    Bench::new(&[("app.py", NOTES)]).review(&model, &[]);
    let shown = hunted(&model);
    for text in [
        "> GET /notes/<id>: for any signed-in user, behind login_required (authentication).\n16| @app",
        "> GET /notes/<id>/size: as above.\n",
        "> DELETE /notes/<id>: as above. No check of the row was seen for: delete Note.\n",
        "> GET /notes/hours: no login was recognised.\n",
        "> GET /notes/cellar: who may call is unknown, behind ",
        "- Note: 2 by the caller in `owner_id`. Compare app.py:18\n",
    ] {
        assert!(shown.contains(text), "{text} in {shown}");
    }
}

#[test]
fn a_table_that_no_handler_checks_has_no_policy_to_break() {
    let model = Model::start(diligent);
    let unchecked = NOTES.replace(", owner_id=current_user.id", "");
    Bench::new(&[("app.py", &unchecked)]).review(&model, &[]);
    let shown = hunted(&model);
    assert!(shown.contains("> DELETE /notes/<id>: as above.\n"), "{shown}");
    assert!(!shown.contains("- Note:"), "{shown}");
}

#[test]
fn middleware_before_every_route_is_named_once() {
    let server = r#"const app = require("express")();
app.use(require("acme-gate")());
app.get("/vats", (req, res) => res.sendStatus(200));
app.get("/vats/full", (req, res) => res.sendStatus(201));
app.get("/vats/empty", (req, res) => res.sendStatus(202));
"#;
    let model = Model::start(diligent);
    Bench::new(&[("server.js", server)]).review(&model, &[]);
    let shown = hunted(&model);
    assert!(shown.contains("Before every route here:\n- "), "{shown}");
    assert_eq!(shown.matches("(effect unknown)").count(), 1, "{shown}");
}

#[test]
fn a_closure_comes_with_the_call_that_registers_it() {
    let server = r#"const app = require("express")();
const { schema } = require("acme");
app.post(
  "/vats",
  schema({ litres: "number" }),
  (req, res) => {
    res.sendStatus(200);
  },
);
"#;
    let model = Model::start(diligent);
    Bench::new(&[("server.js", server)]).review(&model, &[]);
    let shown = hunted(&model);
    let from_caption = shown.split_once("> POST /vats: ").expect(&shown).1;
    let (_, code) = from_caption.split_once('\n').unwrap();
    assert!(code.starts_with("3| app.post(\n4|   \"/vats\",\n5|   schema("), "{shown}");
    assert!(code.contains("res.sendStatus(200);\n  },\n"), "a closing line has no number: {shown}");
}
