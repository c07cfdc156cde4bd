//! Trees that would hang or crash a careless reader end with a named gap, and the rest is still scanned.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::*;

#[track_caller]
fn assert_gap(project: &Project, status: i32, file: &str, words: &str) {
    let ran = project.scan(&[]).expect(status);
    assert_eq!(ran.findings(), ["sql-injection store.py:6"]);
    let gaps = ran.json()["gaps"].as_array().unwrap().clone();
    let is_named = |gap: &serde_json::Value| gap["file"] == file && gap["message"].as_str().unwrap().contains(words);
    assert!(gaps.iter().any(is_named), "{gaps:?}");
}

#[test]
fn a_huge_file() {
    let project = Project::flawed();
    project.write("huge.py", "x = 1\n".repeat(2000));
    File::options().write(true).open(project.path("huge.py")).unwrap().set_len(100 << 20).unwrap();
    assert_gap(&project, 3, "huge.py", "100.0 MiB is over the limit");
    project.scan(&["--exclude", "huge.py"]).expect(1);
}

#[test]
fn a_bundle_on_one_line() {
    let project = Project::flawed();
    project.write("main.js", "a=f(b);".repeat(100_000));
    assert_gap(&project, 1, "main.js", "bundle");
}

#[test]
fn brackets_nested_without_end() {
    let project = Project::flawed();
    project.write("deep.py", format!("x = {}1{}\n", "[".repeat(100_000), "]".repeat(100_000)));
    assert_gap(&project, 3, "deep.py", "nested too deeply");
}

#[test]
fn links() {
    let (project, outside) = (Project::flawed(), Project::new(&[("keys.py", &format!("key = '{}'", token('a')))]));
    for (target, name) in
        [(project.path(""), "loop"), (project.path("itself"), "itself"), (outside.path("keys.py"), "keys.py")]
    {
        symlink(target, project.path(name)).unwrap();
    }
    symlink("store.py", project.path("alias.py")).unwrap();
    assert_gap(&project, 1, "loop", "loop");
    assert_gap(&project, 1, "itself", "broken");
    assert_gap(&project, 1, "keys.py", "leads out");
    symlink(outside.path("keys.py"), project.path("lurcher.toml")).unwrap();
    project.scan(&[]).expect(2).says("lurcher.toml is a link that leads out");
}

#[test]
fn a_report_replaces_a_planted_link_and_not_its_target() {
    let (project, outside) = (Project::flawed(), Project::new(&[("notes", "kept")]));
    symlink(outside.path("notes"), project.path("report.json")).unwrap();
    project.scan(&["--output", "report.json"]).expect(1);
    assert_eq!(outside.read("notes"), "kept");
    assert!(project.read("report.json").contains("sql-injection"));
}

#[test]
fn named_pipes() {
    let project = Project::flawed().committed();
    Ran::of(project.command("mkfifo").args(["pipe.py", ".gitignore"])).expect(0);
    assert_gap(&project, 1, "pipe.py", "pipe");
    project.scan(&["pipe.py"]).expect(3);
    Ran::of(project.command("mkfifo").arg("lurcher.toml")).expect(0);
    project.scan(&[]).expect(2).says("not a regular file");
}

#[test]
fn an_unreadable_file_and_folder() {
    let project = Project::flawed();
    project.write("closed.py", "x = 1\n");
    project.write("closed/a.py", "x = 1\n");
    let set_mode = |path, mode| fs::set_permissions(project.path(path), Permissions::from_mode(mode)).unwrap();
    set_mode("closed.py", 0o000);
    // Nothing is closed to the superuser.
    if File::open(project.path("closed.py")).is_err() {
        assert_gap(&project, 1, "closed.py", "could not be read");
        set_mode("closed", 0o000);
        assert_gap(&project, 3, "closed", "could not be read");
        set_mode("closed", 0o700);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_are_not_text() {
    let project = Project::flawed();
    fs::write(project.path("").join(OsStr::from_bytes(b"caf\xe9.py")), "x = 1\n").unwrap();
    assert_gap(&project, 1, "caf\u{fffd}.py", "not UTF-8");
    project.write("\u{1b}[2J.py", format!("key = '{}'\n", token('a')));
    assert!(!project.run(&["scan"]).says("[2J.py").stdout.contains('\u{1b}'));
}
