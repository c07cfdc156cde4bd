//! Which code Hunt is shown: in a review of the whole project, of a change and of one file.

use super::script::{Model, diligent};
use super::{Bench, PRICE, has, hunted, roles};

const ROUTES: &str = r#"from flask import Flask, request

import depot
from gate import porter

app = Flask(__name__)


@app.get("/crates/<number>")
@porter
def show(number):
    if not depot.may_open(number):
        return "no", 403
    return depot.fetch(number)


@app.get("/hours")
def hours():
    return depot.timetable()
"#;

const GATE: &str = r#"from flask import abort, session


def porter(view):
    def wrapper(number):
        if "user" not in session:
            abort(401)
        return view(number)
    return wrapper
"#;

const DEPOT: &str = r#"CRATES = {}


def may_open(number):
    return CRATES[number].keeper == CRATES[number].visitor


def fetch(number):
    return unwrap(CRATES.get(number))


def unwrap(crate):
    return inspect(crate.lift_lid())


def inspect(contents):
    return contents.weigh()


def timetable():
    return sorted(CRATES.opening_times())


def sweep(floor):
    floor.sprinkle()
    floor.brush()


def audit(crate, clerk):
    crate.dust()
    crate.polish()
    crate.turn()
    if crate.keeper != clerk.name:
        raise ValueError
"#;

const PANEL: &str = r#"export function Panel({ note }) {
  return <p dangerouslySetInnerHTML={{ __html: note }} />;
}

export function Clock({ now, then }) {
  if (now.hour === then.hour) return null;
  return <p>{now.format()}</p>;
}
"#;

fn depot() -> Bench {
    Bench::new(&[
        ("app.py", ROUTES),
        ("gate.py", GATE),
        ("depot.py", DEPOT),
        ("web/Panel.jsx", PANEL),
        ("templates/page.html", "<p>{{ greeting }}</p>\n<p>{{ motto|safe }}</p>\n"),
    ])
}

#[test]
fn what_entry_points_reach_is_read_once_and_the_rest_only_at_its_sinks_and_decisions() {
    let (bench, model) = (depot(), Model::start(diligent));
    bench.review(&model, &[]).says("Hunt reads ").says("far from any known entry point");
    let shown = hunted(&model);
    let reached = ["def show", "abort(401)", ".keeper == ", "contents.weigh()", "opening_times"];
    for code in reached.into_iter().chain(["!= clerk.name", "__html: note", "motto|safe"]) {
        assert_eq!(shown.matches(code).count(), 1, "{code} in {shown}");
    }
    for code in ["floor.brush", "crate.dust", "now.hour", "greeting"] {
        assert!(!shown.contains(code), "{code} in {shown}");
    }

    let plan = bench.review(&model, &["--dry-run"]).json();
    let left = plan["not_hunted"].as_array().unwrap();
    for (file, why) in [("depot.py", "unreached"), ("web/Panel.jsx", "component")] {
        assert!(left.iter().any(|it| it["file"] == file && it["why"] == why), "{left:?}");
    }
    bench.with(&model, &["scan", "--dry-run=list"]).says("templates/page.html");
}

#[test]
fn thorough_reads_every_line() {
    let (bench, model) = (depot(), Model::start(diligent));
    bench.review(&model, &["--thorough"]).never_says("Hunt reads ");
    let shown = hunted(&model);
    for line in [ROUTES, GATE, DEPOT, PANEL].concat().lines().chain(["{{ greeting }}"]) {
        assert!(shown.contains(line), "{line}");
    }
}

#[test]
fn code_behind_a_gap_in_the_route_table_is_read_in_full() {
    let (bench, model) = (depot(), Model::start(diligent));
    let handler = |name| {
        format!(
            "@web.endpoint('/{name}', verb='GET')\ndef {name}(call):\n    return call.{name}()\n\n"
        )
    };
    let handlers = ["vats", "casks", "kegs", "tuns"].map(handler).concat();
    let helper = "def rinse(vat):\n    vat.scald()\n";
    bench.project.write("cellar.py", format!("from acme import web\n\n{handlers}{helper}"));
    bench.review(&model, &[]).says("no route was found for 4 handlers");
    let shown = hunted(&model);
    assert!(shown.contains("call.kegs()") && shown.contains("vat.scald()"), "{shown}");
    assert!(!shown.contains("floor.brush"));
}

#[test]
fn a_guard_that_is_a_class_comes_with_its_methods() {
    let views = "from rest_framework.permissions import BasePermission
from rest_framework.views import APIView

from rules import IsKeeper


class Crates(APIView):
    permission_classes = [IsKeeper]

    def get(self, request):
        return request.query_params.copy()


class Hours(APIView):
    def get(self, request):
        return request.query_params.dict()
";
    let rules = "from rest_framework.permissions import BasePermission


class IsKeeper(BasePermission):
    def has_permission(self, request, view):
        return request.user.is_authenticated and request.user.keeps(view)
";
    let urls = "from django.urls import path
import views
urlpatterns = [path('crates', views.Crates.as_view()), path('hours', views.Hours.as_view())]
";
    let model = Model::start(diligent);
    Bench::new(&[("views.py", views), ("rules.py", rules), ("urls.py", urls)]).review(&model, &[]);
    let calls = model.take_calls();
    let hunt = calls.iter().find(|it| it.role() == "hunt" && it.cite("params.copy").is_some());
    let opening = hunt.unwrap().opening();
    assert!(opening.contains("request.user.keeps(view)"), "{opening}");
}

fn committed(bench: Bench) -> Bench {
    Bench { project: bench.project.committed(), ..bench }
}

#[test]
fn a_change_is_read_with_its_entry_point_and_guard_and_nothing_else() {
    let (bench, model) = (committed(depot()), Model::start(diligent));
    bench.project.edit("depot.py", "crate.lift_lid()", "crate.prise_lid()");
    bench.review(&model, &["--diff", "main"]).expect(0);
    let calls = model.take_calls();
    assert_eq!(roles(&calls), ["hunt"]);
    let opening = calls[0].opening();
    for text in ["depot.py: 13-13", "prise_lid", "def fetch", "def show", "abort(401)"] {
        assert!(opening.contains(text), "{text} in {opening}");
    }
    assert!(!opening.contains("def hours") && !opening.contains("opening_times"), "{opening}");
}

#[test]
fn a_check_that_a_change_only_removes_is_a_change_to_its_function() {
    let (bench, model) = (committed(depot()), Model::start(diligent));
    let check = "    if not depot.may_open(number):\n        return \"no\", 403\n";
    bench.project.edit("app.py", check, "");
    bench.review(&model, &["--diff", "main"]);
    let shown = hunted(&model);
    assert!(shown.contains("def show") && !shown.contains("def hours"), "{shown}");
}

#[test]
fn a_flaw_in_a_changed_function_is_found_and_one_in_its_neighbour_is_not_sought() {
    let (bench, model) = (committed(Bench::shop()), Model::start(diligent));
    bench.project.edit("orders.py", "30", "14");
    assert!(!has(&bench.review(&model, &["--diff", "main"]).expect(0), PRICE));
    bench.project.edit("orders.py", "amount = 2", "amount = 3");
    assert!(has(&bench.review(&model, &["--diff", "main"]).expect(1), PRICE));
    assert!(model.take_calls().iter().all(|call| call.cite("db.execute").is_none()));
}

#[test]
fn a_named_file_is_read_whole_with_the_ways_into_it() {
    let (bench, model) = (depot(), Model::start(diligent));
    bench.review(&model, &["depot.py"]);
    let mut calls = model.take_calls();
    calls.retain(|call| !["discovery", "analysis"].contains(&call.role()));
    assert_eq!(roles(&calls), ["hunt"]);
    assert!(calls[0].cite("floor.brush").is_some() && calls[0].cite("def show").is_some());
    assert!(calls[0].cite("__html").is_none());
}
