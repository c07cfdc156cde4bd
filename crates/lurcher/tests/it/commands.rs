//! The commands beside `scan`, the example project and the generated reference.

use crate::support::*;

#[test]
fn the_example_has_the_flaws_that_its_readme_lists() {
    let ran =
        Project::new(&[]).scan(&[in_repository("examples/petshop").to_str().unwrap()]).expect(1);
    let mut rules: Vec<_> =
        ran.findings().iter().map(|it| it.split(' ').next().unwrap().to_owned()).collect();
    rules.sort();
    assert_eq!(rules, ["idor", "path-traversal", "sql-injection"]);
}

#[test]
fn routes_are_a_table_or_json() {
    let project = Project::flawed();
    project
        .run(&["routes"])
        .expect(0)
        .says("GET     /pets")
        .says("1 route, 0 behind authentication");
    let route = &project.run(&["routes", "--format", "json"]).expect(0).json()["routes"][0];
    assert_eq!([&route["method"], &route["path"], &route["file"]], ["GET", "/pets", "views.py"]);
    project.write("index.pl", "print 1;\n".repeat(100));
    project.run(&["routes"]).expect(3).says("incomplete: Most of the source");
}

#[test]
fn candidates_are_json_lines() {
    let ran = Project::flawed().run(&["candidates"]).expect(0);
    let lines: Vec<serde_json::Value> =
        ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(lines.iter().any(|it| it["rule"] == "sql-injection" && it["line"] == 6));
}

#[test]
fn rules_are_listed_and_explained() {
    let project = Project::new(&[]);
    let listed = project.run(&["rules", "--format", "json"]).expect(0).json();
    assert_eq!(listed["rules"].as_array().unwrap().len(), lurcher_base::Rule::all().len());
    project.run(&["rules"]).expect(0).says("path-traversal");
    project.run(&["rules", "sql-injection"]).expect(0).says("CWE-89").says("Risk: ").says("Fix: ");
    project.run(&["rules", "sql-injektion"]).expect(2).says("did you mean `sql-injection`?");
}

#[test]
fn debug_flow_says_why_a_line_has_no_finding() {
    let project = Project::flawed().committed();
    project.write("dead.py", "import os\nif False:\n    os.system(input())\n");
    project.write("broken.py", "x = 1\ndef (:\n");
    project.write("test_pets.py", "import pytest\n");
    project.write(".gitignore", "local.py\n");
    project.write("local.py", "x = 1\n");
    for (place, words) in [
        ("store.py:6", "sql-injection at store.py:6, high confidence: reported"),
        ("dead.py:3", "never reached"),
        ("broken.py:2:1", "did not parse"),
        ("test_pets.py:1", "left out as test code"),
        ("local.py:1", "git ignores local.py"),
    ] {
        project.run(&["debug", "flow", place]).expect(0).says(words);
    }
    project.run(&["debug", "flow", "store.py:60"]).expect(2).says("lines 1 to 6");
    project.run(&["debug", "ir", "store.py"]).expect(0).says("db.execute");
}

#[test]
fn completions_and_manual_pages_cover_the_commands() {
    let project = Project::new(&[]);
    for shell in ["bash", "zsh", "fish", "powershell"] {
        project.run(&["completions", shell]).expect(0).says("min-confidence");
    }
    project.run(&["man"]).expect(0).says(".TH lurcher 1");
    project.run(&["man", "--into", "man1"]).expect(0);
    assert!(project.read("man1/lurcher-scan.1").contains("baseline"));
}

#[test]
fn the_command_reference_is_current() {
    let page = std::fs::read_to_string(in_repository("docs/cli.md")).unwrap();
    let generated = Project::new(&[]).run(&["man", "--markdown"]).expect(0).stdout;
    assert!(page.lines().eq(generated.lines()), "run: cargo run -- man --markdown > docs/cli.md");
}
