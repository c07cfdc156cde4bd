//! Code that serves callers though no call from a known handler leads to it.

use super::script::{Model, diligent};
use super::{Bench, hunted};

const APP: &str = r#"from flask import Flask

app = Flask(__name__)


@app.get("/hours")
def hours():
    return "9 to 5"
"#;

#[track_caller]
fn assert_reads(files: &[(&str, &str)], read: &[&str], unread: &str) {
    let model = Model::start(diligent);
    Bench::new(files).review(&model, &[]);
    let shown = hunted(&model);
    read.iter().for_each(|code| assert!(shown.contains(code), "{code} in {shown}"));
    assert!(!shown.contains(unread), "{shown}");
}

#[test]
fn a_class_that_is_handed_over_beside_a_path_is_read_as_a_handler() {
    let pages = "class Vats:
    def serve(self):
        return self.vats.drain()


class Broom:
    def serve(self):
        return self.floor.brush()
";
    let table = "import pages\n\n\ndef fill(desk):\n    desk.assign('/vats', pages.Vats)\n    desk.keep('broom', pages.Broom)\n";
    let files = [("app.py", APP), ("pages.py", pages), ("table.py", table)];
    assert_reads(&files, &["vats.drain()", "desk.assign('/vats'"], "floor.brush()");
}

#[test]
fn a_function_that_nothing_calls_is_read_if_it_takes_what_a_handler_sends() {
    let main = r#"package main

import "net/http"

type Refill struct{ Vat string }

type Sweep struct{ Floor string }

func main() {
	http.HandleFunc("/refill", func(w http.ResponseWriter, r *http.Request) {
		outbox <- &Refill{Vat: r.FormValue("vat")}
	})
}
"#;
    let work = "package main

func onRefill(order *Refill) { pump(order.Vat) }

func onSweep(order *Sweep) { brush(order.Floor) }
";
    assert_reads(&[("main.go", main), ("work.go", work)], &["pump(order.Vat)"], "brush(");
}

#[test]
fn what_set_up_passes_on_is_followed_further_than_what_it_calls() {
    let app = format!("{APP}\nimport keys\n\napp.acme_gate(keys.admit)\nkeys.prepare()\n");
    let keys = "def admit(key):
    return fits(key)


def fits(key):
    return key.turn()


def prepare():
    return oil()


def oil():
    return LOCK.grease()
";
    assert_reads(&[("app.py", &app), ("keys.py", keys)], &["key.turn()"], "grease()");
}

#[test]
fn a_function_that_tests_who_the_caller_is_is_read_whole_wherever_it_lies() {
    let hooks = "def on_connect(socket):
    if socket.isAdmin:
        socket.open_all()
    socket.greet()


def on_print(book):
    if book.author:
        book.sign()
";
    assert_reads(&[("app.py", APP), ("hooks.py", hooks)], &["socket.greet()"], "book.sign()");
}

#[test]
fn code_where_the_engine_stopped_following_input_is_read_and_pointed_out() {
    let step = |at| format!("def step{at}(text):\n    return step{}(text.strip())\n\n", at + 1);
    let steps: String = (0..80).map(step).collect();
    let app = format!(
        "{APP}\nimport deep\nfrom flask import request\n\n@app.get('/deep')\ndef dive():\n    deep.step0(request.args['text'])\n"
    );
    let (bench, model) =
        (Bench::new(&[("app.py", &app), ("deep.py", &steps)]), Model::start(diligent));
    let report = bench.review(&model, &[]).json();
    let gap = report["gaps"].as_array().unwrap().iter().find(|it| it["kind"] == "limit");
    let (line, shown) = (&gap.unwrap_or_else(|| panic!("{report:#}"))["line"], hunted(&model));
    assert!(shown.contains(&format!("lost sight of input:\n- deep.py:{line}\n")), "{shown}");
    assert!(shown.contains(&format!("\n{line}| ")) && !shown.contains("def step9("), "{shown}");
}

#[test]
fn a_module_that_is_handed_over_beside_a_path_is_read_whole() {
    let server = "const app = require('express')();
const vats = require('./vats');
const broom = require('./broom');
app.get('/hours', (req, res) => res.sendStatus(200));
acme.serve('/vats', vats);
acme.keep('broom', broom);
";
    let vats = "module.exports = {\n  drain({ vat }) {\n    return vat.drain();\n  },\n};\n";
    let broom = vats.replace("drain", "brush");
    let files = [("server.js", server), ("vats.js", vats), ("broom.js", &broom)];
    assert_reads(&files, &["vat.drain()"], "vat.brush()");
}

#[test]
fn a_decorated_function_is_read_and_of_others_the_lines_that_build_markup() {
    let helpers = "@register.filter
def shorten(text):
    return text.clip()


def link(address):
    return f'<a href=\"{address}\">here</a>'


def sweep(floor):
    return f'<{floor.brush()}>'
";
    assert_reads(
        &[("app.py", APP), ("helpers.py", helpers)],
        &["text.clip()", "<a href"],
        "brush()",
    );
}
