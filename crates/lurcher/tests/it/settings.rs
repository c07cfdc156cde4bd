//! `lurcher.toml`, suppression comments, specs, the baseline and an organisation's policy.

use crate::support::*;

const FLAW: [&str; 1] = ["sql-injection store.py:6"];
const CLEANSING_SPEC: &str =
    "library = \"House\"\n\n[[sanitizer]]\npath = \"house.quote\"\ncleans = \"sql-injection\"\n";

fn with_settings(text: &str) -> Project {
    let project = Project::flawed();
    project.write("lurcher.toml", text);
    project
}

#[test]
fn a_mistake_is_an_error_with_its_place_and_a_suggestion() {
    for (text, place, help) in [
        ("\nexcludes = []", "2:1", "did you mean `exclude`?"),
        ("[access]\n  gaurds = []", "2:3", "did you mean `guards`?"),
        ("[rules]\nsql-injecton = \"off\"", "2:1", "did you mean `sql-injection`?"),
        ("[rules]\nxss = \"hihg\"", "2:7", "did you mean `high`?"),
        ("exclude = [\"a\", \"b/[\"]", "1:17", "not a valid pattern"),
        ("[[suppress]]\nrule = \"xss\"", "1:1", "`reason`"),
        ("[[suppress]]\nreason = \"none\"", "1:1", "needs a `rule`"),
        ("repositories-may = []", "1:20", "belongs in a --policy file"),
        ("base-url = \"hidden\"", "1:1", "never names a model, endpoint, key or command"),
    ] {
        let ran = with_settings(text).scan(&[]).expect(2).says(&format!("lurcher.toml:{place}: ")).says(help);
        assert!(!ran.stderr.contains("hidden"));
    }
    with_settings("specs = [\"../elsewhere\"]").scan(&[]).expect(2).says("inside the project");
}

#[test]
fn settings_exclude_suppress_and_turn_off_and_each_is_counted() {
    assert_eq!(
        with_settings("exclude = [\"*.py\"]").scan(&[]).expect(3).json()["coverage"]["left_out"]["excluded"]["files"],
        2
    );
    with_settings("[rules]\nsql-injection = \"off\"").scan(&[]).expect(0).says("turn off 1 rule: sql-injection");
    let id = Project::flawed().scan(&[]).json()["findings"][0]["id"].to_string();
    for (keys, status) in [
        (format!("id = {id}"), 0),
        ("rule = \"sql-injection\"\npath = \"store.py\"".to_owned(), 0),
        ("rule = \"sql-injection\"\npath = \"views.py\"".to_owned(), 1),
    ] {
        let ran = with_settings(&format!("[[suppress]]\n{keys}\nreason = \"Internal.\"")).scan(&[]).expect(status);
        assert_eq!(ran.set_aside("suppressed").len(), 1 - status as usize);
    }
}

#[test]
fn a_comment_suppresses_only_its_rule_and_only_with_a_reason() {
    let scan_with = |comment: &str| {
        let project = Project::flawed();
        project.edit("store.py", "    db.execute", &format!("    # {comment}\n    # More words.\n    db.execute"));
        project.scan(&[])
    };
    let ran =
        scan_with("lurcher-ignore xss, sql-injection: only staff call this").expect(0).says("only staff call this");
    assert_eq!(ran.set_aside("suppressed"), ["sql-injection store.py:8"]);
    scan_with("lurcher-ignore xss: only staff call this").expect(1);
    scan_with("lurcher-ignore sql-injection").expect(1).says("it gives no reason");
}

/// A project whose input passes through a library that `CLEANSING_SPEC` vouches for.
fn with_private_library() -> Project {
    let project = Project::flawed();
    project.edit("views.py", "find(request.args[\"name\"])", "find(house.quote(request.args[\"name\"]))");
    project.edit("views.py", "from store", "import house\nfrom store");
    project.write("security/python/house.toml", CLEANSING_SPEC);
    project
}

#[test]
fn specs_come_from_the_command_line_or_the_settings() {
    let project = with_private_library();
    assert_eq!(project.scan(&[]).findings(), FLAW);
    project.scan(&["--specs", "security"]).expect(0);
    project.write("lurcher.toml", "specs = [\"security\"]");
    project.scan(&[]).expect(0);
    project.write("security/python/house.toml", "nonsense = 1");
    project.scan(&[]).expect(2).says("house.toml");
}

#[test]
fn a_repository_cannot_weaken_a_policy_unless_it_may() {
    let organisation = Project::new(&[]);
    let policy = organisation.path("policy.toml");
    let policy = ["--policy", policy.to_str().unwrap(), "--fail-on", "high"];
    let weakenings: [(&str, Edit); 7] = [
        ("exclude", |it| it.write("lurcher.toml", "exclude = [\"store.py\"]")),
        ("specs", |it| it.write("lurcher.toml", "specs = [\"security\"]")),
        ("rules", |it| it.write("lurcher.toml", "[rules]\nsql-injection = \"off\"")),
        ("rules", |it| it.write("lurcher.toml", "[rules]\nsql-injection = \"low\"")),
        ("suppress", |it| it.write("lurcher.toml", "[[suppress]]\nrule = \"sql-injection\"\nreason = \"No.\"")),
        ("suppress", |it| it.edit("store.py", "'\")", "'\")  # lurcher-ignore sql-injection: no")),
        ("baseline", |it| drop(it.run(&["baseline"]).expect(0))),
    ];
    for (permission, weaken) in weakenings {
        let project = with_private_library();
        weaken(&project);
        organisation.write("policy.toml", "");
        assert_eq!(project.scan(&policy).expect(1).says("he policy").findings(), FLAW, "{permission}");
        organisation.write("policy.toml", format!("repositories-may = [\"{permission}\"]"));
        project.scan(&policy).expect(0);
    }
    organisation.write("policy.toml", "repositories-may = [\"rules\"]\n[rules]\nsql-injection = \"high\"");
    with_settings("[rules]\nsql-injection = \"off\"").scan(&policy).expect(1);
    with_settings("[access]\npublic-routes = [\"*\"]").scan(&policy).says("overrules `access`");
    let raised = with_settings("[rules]\nsql-injection = \"critical\"").scan(&policy);
    assert_eq!(raised.json()["findings"][0]["severity"], "critical");

    organisation.write("policy.toml", "specs = [\"specs\"]");
    organisation.write("specs/python/house.toml", CLEANSING_SPEC);
    with_private_library().scan(&policy).expect(0);
}

#[test]
fn a_baseline_follows_its_findings_and_admits_no_copy() {
    let project = Project::flawed();
    project.run(&["baseline"]).expect(0).says("Accepted 1 finding");
    assert_eq!(project.scan(&[]).expect(0).set_aside("baseline"), FLAW);
    project.scan(&["--no-baseline"]).expect(1);

    std::fs::remove_file(project.path("store.py")).unwrap();
    project.write("pets.py", format!("\n\n{STORE}"));
    project.edit("views.py", "from store", "from pets");
    project.scan(&[]).expect(0);
    project.write("pets.py", format!("{STORE}{}\n", STORE.lines().last().unwrap()));
    assert_eq!(project.scan(&[]).findings(), ["sql-injection pets.py:7"]);
}

#[test]
fn a_baseline_from_another_version_still_holds() {
    let entry = r#"{"file": "store.py", "rule": "sql-injection", "symbol": "store.find", "code": "name", "more": 1,
        "line": "db.execute(f\"SELECT*FROMpetWHEREname=\"{name}\"\")"}"#;
    let project = Project::flawed();
    project.write("old.json", format!(r#"{{"lurcher-baseline": 1, "findings": [{entry}]}}"#));
    project.scan(&["--baseline", "old.json"]).expect(0);
    project.scan(&["--baseline", "store.py"]).expect(2).says("is not a baseline");
}
