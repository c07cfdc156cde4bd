//! The first scans after an upgrade, from what release 0.1.0 wrote of a small service.
//!
//! `released/notes` holds the service, with the database's rows, the baseline, the triage file and an
//! upload. None may be written again by a later version.

use std::time::SystemTime;

use serde_json::Value;
use sqlx::migrate::Migrator;
use sqlx::{AnyPool, AssertSqlSafe};

use crate::support::{Project, Ran, in_repository};

pub const NOTES: &str = "127.0.0.1/acme/notes";
/// Release 0.1.0 analysed no PHP.
const IN_OLD_CODE: &str = "command-injection legacy.php:2";
const BRANDNEW: &str = "code-injection views.py:65";
const LAST_RELEASED_MIGRATION: i64 = 4;

pub fn released(file: &str) -> String {
    std::fs::read_to_string(in_repository("crates/lurcher/tests/released").join(file)).unwrap()
}

/// Makes a database of release 0.1.0, in the project's home unless another is named.
pub async fn store_rows(project: &Project, database: Option<&str>, rows: String) {
    sqlx::any::install_default_drivers();
    std::fs::create_dir_all(project.home()).unwrap();
    let file = format!("sqlite://{}?mode=rwc", project.home().join("lurcher.db").display());
    let old = AnyPool::connect(database.unwrap_or(&file)).await.unwrap();
    let migrations = Migrator::new(in_repository("crates/store/migrations")).await.unwrap();
    migrations.run_to(LAST_RELEASED_MIGRATION, &old).await.unwrap();
    sqlx::raw_sql(AssertSqlSafe(rows)).execute(&old).await.unwrap();
    old.close().await;
}

/// One of the files, as if it had been written long ago and of this commit.
pub fn written_of(file: &str, commit: &str) -> String {
    released(&format!("notes/{file}"))
        .replace("cb062e121e20359e094da905b6c72665085cfbcb", commit)
        .replace("1799084978", "1578160178")
        .replace("2027-01-04", "2020-01-04")
}

pub fn notes() -> Project {
    let project = Project::new(&[]);
    for file in ["views.py", "notes.py", "legacy.php"] {
        project.write(file, released(&format!("notes/{file}")));
    }
    project
}

pub fn add_flaw(project: &Project) {
    let route = "\n\n@app.get(\"/sum\")\ndef add():\n    eval(request.args[\"sum\"])\n";
    project.write("views.py", project.read("views.py") + route);
}

fn add_caller(project: &Project) {
    let route =
        "\n\n@app.get(\"/any\")\ndef read_any():\n    return notes.read(request.args[\"any\"])\n";
    project.write("views.py", project.read("views.py") + route);
}

/// The service on `main`, with one of the released files committed as its own.
fn notes_with(file: &str) -> Project {
    let project = notes();
    project.write(&format!("lurcher-{file}"), released(&format!("notes/{file}")));
    project.git(&["init", "--initial-branch=main"]);
    project.commit();
    project
}

fn scan(project: &Project, arguments: &[&str]) -> Ran {
    project.scan(&[&["--project", NOTES], arguments].concat())
}

/// Such as `legacy.php:2 open upgrade`, by place.
fn standings(project: &Project, options: &[&str]) -> Vec<String> {
    let list = ["findings", "--project", NOTES, "--status=all", "--sort=place", "--format=json"];
    let listed = project.run(&[&list, options].concat()).expect(0).json();
    let standing = |it: &Value| {
        let label = if it["found_by_upgrade"].is_string() { " upgrade" } else { "" };
        let (file, line, absence) = (&it["file"], &it["line"], &it["absence"]["reason"]);
        format!("{file}:{line} {} {absence}{label}", it["status"])
            .replace(" null", "")
            .replace('"', "")
    };
    listed["findings"].as_array().unwrap().iter().map(standing).collect()
}

#[tokio::test]
async fn triage_follows_each_finding_and_only_a_change_is_new() {
    let project = notes().committed();
    project.git(&["switch", "main"]);
    let rows = written_of("rows.sql", &project.git(&["rev-parse", "HEAD"]));
    store_rows(&project, None, rows).await;
    add_flaw(&project);
    // Neither a hook's scan nor one of a single file may use up the comparison.
    scan(&project, &["notes.py"]);
    assert_eq!(scan(&project, &["--diff", "HEAD"]).findings(), [BRANDNEW]);
    for _ in 0..2 {
        let found = scan(&project, &[]).json()["findings"].take();
        let labelled =
            found.as_array().unwrap().iter().filter(|it| it["found_by_upgrade"].is_string());
        let files = Vec::from_iter(labelled.map(|it| &it["location"]["file"]));
        assert_eq!(files, ["legacy.php", "views.py"]);
        assert_eq!(
            standings(&project, &[]),
            [
                "legacy.php:2 open upgrade",
                // Two calls of one helper have become one finding in it.
                "notes.py:6 false-positive",
                "views.py:20 false-positive merged",
                // It has moved up a line.
                "views.py:26 accepted-risk",
                "views.py:34 open",
                // It is now `info`.
                "views.py:36 false-positive",
                // It has taken in the next, which nobody had dismissed.
                "views.py:43 reopened upgrade",
                "views.py:45 open merged",
                "views.py:46 open",
                "views.py:52 confirmed withdrawn",
                "views.py:59 dismissed withdrawn",
                "views.py:65 open",
            ]
        );
    }
    assert_eq!(standings(&project, &["--found-by-upgrade"]).len(), 2);
    project.run(&["findings", "--project", NOTES]).says("legacy.php:2 (found by upgrade)");
    for format in ["text", "sarif", "markdown", "html", "gitlab", "github"] {
        project
            .run(&["scan", "--project", NOTES, "--format", format])
            .says("found this in old code");
    }
}

#[tokio::test]
async fn a_change_still_fixes_and_reopens_in_that_first_scan() {
    let project = notes().committed();
    let rows = written_of("rows.sql", &project.git(&["rev-parse", "HEAD"]));
    store_rows(&project, None, rows).await;
    project.git(&["switch", "main"]);
    project.edit("views.py", "request.args[\"title\"]", "str(int(request.args[\"title\"]))");
    add_caller(&project);
    scan(&project, &[]).says("in old code, which 0.1.0 had scanned");
    let standings = standings(&project, &[]).join(", ");
    assert!(standings.contains("views.py:34 fixed"), "{standings}");
    assert!(standings.contains("notes.py:6 open,"), "{standings}");
}

#[tokio::test]
async fn without_git_the_times_of_files_tell_old_code() {
    let project = notes();
    project.write("lurcher-baseline.json", released("notes/baseline.json"));
    scan(&project, &["--no-record"]).expect(1).says("commit the baseline");
    let now = lurcher_findings::timestamp(SystemTime::now());
    let rows = written_of("rows.sql", "").replace("2020-01-04T17:49:38.662Z", &now);
    store_rows(&project, None, rows).await;
    for _ in 0..2 {
        assert_eq!(scan(&project, &[]).expect(0).set_aside("upgrade"), [IN_OLD_CODE]);
    }
    project.write("later.php", project.read("legacy.php").replace("wc -l", "cat"));
    assert_eq!(scan(&project, &[]).findings(), ["command-injection later.php:2"]);
}

#[test]
fn an_earlier_baseline_fails_only_for_a_change() {
    let project = notes_with("baseline.json");
    let scan = || project.scan(&["--no-record"]);
    let old = [IN_OLD_CODE, "path-traversal notes.py:6", "path-traversal views.py:26"];
    assert_eq!(scan().expect(0).says("3 findings in old code").set_aside("upgrade"), old);
    add_flaw(&project);
    project.commit();
    assert_eq!(scan().findings(), [BRANDNEW]);

    // A pull request answers only for itself.
    project.git(&["switch", "--create", "work"]);
    project.write("later.php", project.read("legacy.php").replace("wc -l", "cat"));
    project.commit();
    assert_eq!(scan().findings(), ["command-injection later.php:2"]);

    // The oldest commit of a shallow clone only seems to write the baseline.
    let clone = Project::new(&[]);
    clone.git(&["clone", "--depth=1", &format!("file://{}", project.path("").display()), "."]);
    let ran = clone.scan(&["--no-record"]).says("git fetch --unshallow");
    assert!(ran.set_aside("upgrade").is_empty());
}

#[test]
fn a_baseline_says_which_release_wrote_it() {
    let project = Project::flawed();
    project.write("store.py", "def find(name): pass\n");
    project.run(&["baseline"]).expect(0);
    project.write("store.py", crate::support::STORE);
    let project = project.committed();
    project.scan(&["--no-record"]).expect(1);
    project.edit("lurcher-baseline.json", env!("CARGO_PKG_VERSION"), "0.0.9");
    project.scan(&["--no-record"]).expect(0).says("the baseline of 0.0.9");
}

#[test]
fn an_earlier_triage_file_follows_places_rules_and_sources() {
    let project = notes_with("triage.json");
    let waived = [
        "path-traversal notes.py:6",
        "path-traversal views.py:26",
        "error-exposure views.py:36",
        "sensitive-log views.py:43",
    ];
    let dismissed = || project.scan(&["--no-record"]).set_aside("dismissed");
    assert_eq!(dismissed(), waived);
    project.edit("lurcher-triage.json", "path-traversal", "archive-traversal");
    project.commit();
    assert_eq!(dismissed(), waived);
    add_caller(&project);
    assert_eq!(dismissed(), waived[1..]);
    project.edit("lurcher-triage.json", "2999-01-01T00:00:00.000Z", "May 1, 2020");
    project.scan(&[]).expect(2).says("an expiry that is not a date");
}
