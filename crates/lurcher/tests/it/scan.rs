//! `lurcher scan` on whole projects and named files: statuses, outputs, identity and masking.

use serde_json::{Value, json};

use crate::support::*;

const FLAW: [&str; 1] = ["sql-injection store.py:6"];

#[test]
fn the_exit_status_follows_the_findings_and_the_threshold() {
    let project = Project::flawed();
    assert_eq!(project.scan(&[]).expect(1).findings(), FLAW);
    project.scan(&["--fail-on", "none"]).expect(0);
    project.write("lurcher.toml", "[rules]\nsql-injection = \"medium\"\n");
    project.scan(&["--fail-on", "medium"]).expect(1);
    project.scan(&["--fail-on", "high"]).expect(0);
    project.edit(
        "store.py",
        r#"f"SELECT * FROM pet WHERE name = '{name}'""#,
        r#""SELECT * FROM pet WHERE name = ?", [name]"#,
    );
    project.scan(&[]).expect(0);
    project.scan(&["nowhere"]).expect(2).says("cannot read nowhere");
}

#[test]
fn a_project_mostly_in_another_language_is_incomplete() {
    let project =
        Project::new(&[("index.pl", &"print STDOUT 1;\n".repeat(50)), ("tool.py", "print(1)\n")]);
    let sarif = project
        .run(&["scan", "--format", "sarif"])
        .expect(3)
        .says("Most of the source is in Perl")
        .json();
    assert_eq!(sarif["runs"][0]["invocations"][0]["executionSuccessful"], false);
}

#[test]
fn a_scan_of_nothing_is_incomplete() {
    Project::new(&[]).scan(&[]).expect(3).says("check the path");
    Project::new(&[("test_a.py", "import pytest\n")]).scan(&[]).expect(3).says("--include");
    let project = Project::new(&[("a.py", "print(1)\n"), ("requirements.txt", "")]);
    project.scan(&["--exclude", "*"]).expect(3).says("narrow --exclude");
    project.scan(&["--exclude", "*", "a.py"]).expect(0);
    Project::new(&[("app.yml", "port: 80\n")])
        .scan(&[])
        .expect(0)
        .says("No source code was analysed");
}

#[test]
fn neither_an_error_nor_a_computed_value_shows_a_secret() {
    let project = Project::new(&[(
        "a.py",
        "db_password = 'tulip77' + 'poppy88'\nprint(db_password.upper()[2:])\n",
    )]);
    project
        .run(&["debug", "flow", "a.py:2"])
        .expect(0)
        .says(r#"text "********""#)
        .never_says("POPPY");
    project.write("specs/a.toml", format!("language = 'python'\nimports = '{}'", token('a')));
    project.scan(&["--specs", "specs"]).expect(2).says("a.toml:2").never_says(&token('a'));
    project.write("lurcher.toml", format!("exclude = '{}'", token('a')));
    project.scan(&[]).expect(2).says("lurcher.toml:1").never_says(&token('a'));
}

#[test]
fn a_little_that_does_not_parse_is_a_gap_and_much_is_incomplete() {
    let project = Project::flawed();
    project.write("broken.py", "x = 1\n".repeat(200) + "def (:\n");
    let ran = project.scan(&[]).expect(1);
    assert_eq!(
        (&ran.json()["gaps"][0]["file"], &ran.json()["gaps"][0]["line"]),
        (&json!("broken.py"), &json!(201))
    );
    project.write("broken.py", ")))) $$ ]]\n".repeat(200));
    assert_eq!(project.scan(&[]).expect(3).says("was not analysed").findings(), FLAW);
}

#[test]
fn one_run_writes_several_formats_and_none_holds_a_secret() {
    let (project, out) = (Project::flawed(), Project::new(&[]));
    project.edit("store.py", "'{name}'", &format!("'{{name}}' AND key = '{}'", token('a')));
    let formats = ["text", "json", "sarif", "markdown", "html", "gitlab", "github"];
    let arguments = formats.map(|name| format!("--format={name}={}", out.path(name).display()));
    let ran = Ran::of(project.command(PROGRAM).arg("scan").args(arguments)).expect(1);
    assert_eq!((&*ran.stdout, &*ran.stderr), ("", ""));
    let others = [
        &["candidates"][..],
        &["debug", "ir", "store.py"],
        &["debug", "flow", "store.py:6"],
        &["baseline", "-o", "-"],
    ];
    for text in formats
        .map(|name| out.read(name))
        .into_iter()
        .chain(others.map(|it| project.run(it).expect(0).stdout))
    {
        assert!(text.contains("SELECT") || text.contains("sql-injection"), "{text}");
        assert!(!text.contains(&token('a')[10..]), "{text}");
    }
    assert_eq!(std::fs::read_dir(out.path("")).unwrap().count(), formats.len());
}

#[test]
fn outputs_are_checked_before_the_scan() {
    let project = Project::flawed();
    project.run(&["scan", "-f", "json", "-f", "sarif"]).expect(2).says("only one report");
    project.run(&["scan", "-o", "missing/report.json"]).expect(2).says("its folder does not exist");
    project.run(&["scan", "-f", "sarrif"]).expect(2).says("sarif");
    project.run(&["scan", "-o", "report.sarif"]).expect(1);
    assert_eq!(
        serde_json::from_str::<Value>(&project.read("report.sarif")).unwrap()["version"],
        "2.1.0"
    );
}

#[test]
fn threads_change_nothing() {
    let project = Project::new(&[]);
    for index in 0..12 {
        project.write(
            &format!("views{index}.py"),
            VIEWS.replace("from store", &format!("from store{}", index % 4)),
        );
        project.write(&format!("store{index}.py"), STORE);
    }
    let one = project.scan(&["--threads", "1"]).expect(1);
    assert_eq!(one.findings().len(), 4);
    assert_eq!(one.stdout, project.scan(&["--threads", "8"]).stdout);
}

#[test]
fn ids_survive_shifted_lines_and_differ_between_identical_lines() {
    let project = Project::flawed();
    project.write("store.py", format!("{STORE}{}\n", STORE.lines().last().unwrap()));
    let ids = || {
        project.scan(&[]).json()["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["id"].clone())
            .collect::<Vec<_>>()
    };
    let before = ids();
    assert_ne!(before[0], before[1]);
    project.edit("store.py", "import sqlite3", "# Queries.\n\nimport sqlite3");
    project.edit("store.py", "execute(f", "execute( f");
    assert_eq!(ids(), before);
}

#[test]
fn a_named_file_is_seen_with_its_project_and_only_its_findings_show() {
    let project = Project::flawed();
    project.write("other.py", format!("key = '{}'\n", token('a')));
    assert_eq!(project.scan(&["store.py"]).findings(), FLAW);
    assert_eq!(project.scan(&["views.py"]).findings(), FLAW);
    assert_eq!(project.scan(&["other.py"]).findings(), ["hardcoded-secret other.py:1"]);
}

#[test]
fn left_out_code_is_analysed_when_imported_included_or_named() {
    let generated = |text| format!("# Generated by a tool. Do not edit.\n{text}");
    let project = Project::new(&[("views.py", VIEWS), ("store.py", &generated(STORE))]);
    assert_eq!(project.scan(&[]).findings(), ["sql-injection store.py:7"]);
    project.write("views.py", generated(VIEWS));
    assert_eq!(project.scan(&[]).expect(3).json()["coverage"]["left_out"]["generated"]["files"], 2);
    project.scan(&["--include", "views.py"]).expect(1);
    project.scan(&["views.py"]).expect(1);
    project.scan(&["--include", "views.py", "--exclude", "store.py"]).expect(0);
}

#[test]
fn git_ignores_nothing_that_it_tracks() {
    let secret = |seed| format!("TOKEN={}\n", token(seed));
    let project = Project::new(&[("app/local/tracked.env", &secret('a'))]).committed();
    project.write(".gitignore", "local/\n*.log\n!kept.log\n");
    for (path, seed) in
        [("app/local/untracked.env", 'b'), ("app/run.log", 'c'), ("app/kept.log", 'd')]
    {
        project.write(path, secret(seed));
    }
    assert_eq!(
        project.scan(&[]).findings(),
        ["hardcoded-secret app/kept.log:1", "hardcoded-secret app/local/tracked.env:1"]
    );
    let inside = project.scan(&["app"]).says("2 git-ignored paths");
    assert_eq!(
        inside.findings(),
        ["hardcoded-secret kept.log:1", "hardcoded-secret local/tracked.env:1"]
    );
    project.run(&["scan", "app", "--format", "sarif"]).says("\"app/kept.log\"");
}

#[test]
fn imported_results_are_joined_with_the_engines() {
    let result = |rule, line| {
        let place =
            json!({ "artifactLocation": { "uri": "store.py" }, "region": { "startLine": line } });
        json!({ "ruleId": rule, "message": { "text": "Look here." }, "locations": [{ "physicalLocation": place }] })
    };
    let rules =
        json!([{ "id": "query", "properties": { "tags": ["CWE-89"] } }, { "id": "global" }]);
    let mut run = json!({ "tool": { "driver": { "name": "Other", "rules": rules } }, "results": [result("query", 6), result("global", 3)] });
    let (project, outside) = (Project::flawed().committed(), Project::new(&[]));
    let file = outside.path("other.sarif");
    let import = ["--import", file.to_str().unwrap()];
    outside.write("other.sarif", json!({ "version": "2.1.0", "runs": [run] }).to_string());
    assert_eq!(project.scan(&import).expect(1).findings(), [FLAW[0], "other/global store.py:3"]);

    let diff = [import[0], import[1], "--diff", "main"];
    project.scan(&diff).expect(0);
    project.edit("store.py", "pets.db", "shop.db");
    assert_eq!(project.scan(&diff).findings(), ["other/global store.py:3"]);

    run["invocations"] = json!([{ "executionSuccessful": false }]);
    outside.write("other.sarif", json!({ "version": "2.1.0", "runs": [run] }).to_string());
    project.scan(&import).expect(3).says("other.sarif are not whole");
    project.scan(&["--import", "store.py"]).expect(2).says("SARIF");
}

#[test]
fn a_fastapi_model_is_the_body_and_a_plain_parameter_the_query() {
    let api = "import os\nfrom fastapi import FastAPI\nfrom pydantic import BaseModel\napp = FastAPI()\n\
        class Job(BaseModel):\n    tool: str\n\
        @app.put('/jobs')\ndef run(job: Job, shell: str):\n    os.system(job.tool)\n    os.system(shell)\n";
    let ran = Project::new(&[("api.py", api)]).scan(&[]).expect(1);
    ran.says("The request's body (`tool`) reaches").says("The query string (`shell`) reaches");
}

#[test]
fn a_scan_that_fails_leaves_no_earlier_report() {
    let failures: [&[&str]; 5] = [
        &["nowhere"],
        &["--diff", "main"],
        &["--import", "store.py"],
        &["--model", "anthropic:with-no-key"],
        &["--output", "missing/report.md"],
    ];
    let project = Project::flawed();
    let outputs =
        ["scan", "--format", "html=page.html", "--format", "sarif", "--output", "report.sarif"];
    for failure in failures {
        project.run(&outputs).expect(1);
        project.run(&[&outputs, failure].concat()).expect(2);
        assert!(
            !project.path("page.html").exists() && !project.path("report.sarif").exists(),
            "{failure:?}"
        );
    }
}

#[test]
fn an_output_that_is_also_an_input_is_read_first() {
    let project = Project::flawed();
    let other = json!({ "version": "2.1.0", "runs": [{ "tool": { "driver": { "name": "Other" } }, "results": [] }] });
    project.write("all.sarif", other.to_string());
    project.run(&["scan", "nowhere", "--import", "all.sarif", "--output", "./all.sarif"]).expect(2);
    project.run(&["scan", "--import", "all.sarif", "--output", "./all.sarif"]).expect(1);
    assert!(project.read("all.sarif").contains("sql-injection"));
}

#[test]
fn a_file_embedded_as_a_chain_of_strings_is_no_loss() {
    let project = Project::flawed();
    project.write(
        "page.go",
        format!("package page\nconst Page = {}``\n", "`<p>Some words</p>` + \"`\" + ".repeat(3000)),
    );
    assert_eq!(project.scan(&[]).expect(1).json()["gaps"], json!([]));
}

#[test]
fn a_loss_fails_only_a_change_that_it_could_bear_on() {
    let broken = format!("import low\n{}", ")))) $$ ]]\n".repeat(200));
    let files =
        [("broken.py", &*broken), ("top.py", "import middle\n"), ("middle.py", "import broken\n")];
    let project = Project::new(&files);
    project.write("low.py", "x = 1\n");
    project.write("apart.py", "x = 1\n");
    let project = project.committed();
    project.scan(&[]).expect(3);
    for (file, status) in [("apart.py", 0), ("top.py", 3), ("low.py", 3)] {
        project.write(file, project.read(file) + "y = 2\n");
        assert_eq!(
            project.scan(&["--diff", "main"]).expect(status).json()["gaps"][0]["file"],
            "broken.py"
        );
        project.git(&["restore", "."]);
    }
}

#[test]
fn so_do_a_file_that_is_too_large_and_another_language() {
    let project = Project::new(&[("a.py", "x = 1\n"), ("huge.py", &"x = 1\n".repeat(800_000))]);
    project.write("index.pl", "print STDOUT 1;\n".repeat(50));
    let project = project.committed();
    project.write("a.py", "x = 2\n");
    project.scan(&["--diff", "main"]).expect(0);
    project.write("a.py", "import huge\n");
    project
        .scan(&["--diff", "main"])
        .expect(3)
        .says("was not analysed")
        .never_says("Most of the source");
    project.write("a.py", "x = 1\n");
    project.edit("index.pl", "1", "2");
    project.scan(&["--diff", "main"]).expect(3).says("Most of the source is in Perl");
}

#[test]
fn a_sha256_repository_is_read_like_any_other() {
    let project = Project::new(&[("store.py", STORE), (".gitignore", "local.env\n")]);
    project.git(&["init", "--object-format=sha256", "--initial-branch=main"]);
    project.commit();
    project.git(&["gc"]);
    project.write("local.env", format!("TOKEN={}\n", token('a')));
    project.write("views.py", VIEWS);
    assert_eq!(project.scan(&["--diff", "main"]).expect(1).findings(), FLAW);
    project.commit();
    assert_eq!(project.scan(&["--diff", "HEAD"]).expect(0).set_aside("unchanged"), FLAW);
    assert_eq!(project.scan(&[]).expect(1).stderr, "");
    project.run(&["findings"]).expect(0).says("store.py");
}

/// Made by hand, since git before 2.45 cannot. It lacks only the tables, which lurcher does not
/// read.
#[test]
fn a_reftable_repository_is_scanned_and_what_needs_its_branches_names_the_cause() {
    let project = Project::flawed().committed();
    project.edit(".git/config", "repositoryformatversion = 0", "repositoryformatversion = 1");
    project.write(
        ".git/config",
        project.read(".git/config") + "[extensions]\n\trefstorage = reftable\n",
    );
    project.write(".git/HEAD", "ref: refs/heads/.invalid\n");
    std::fs::remove_dir_all(project.path(".git/refs/heads")).unwrap();
    project.write(".git/refs/heads", "this repository uses the reftable format\n");
    project.write(".gitignore", "*.py\nlocal.env\n");
    project.write("local.env", format!("TOKEN={}\n", token('a')));
    assert_eq!(project.scan(&[]).expect(1).findings(), FLAW);
    for base in ["main", "HEAD"] {
        project.scan(&["--diff", base]).expect(2).says("reftable format").says("git refs migrate");
    }
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let server = format!("http://{}", server.local_addr().unwrap());
    let upload = ["scan", "--upload", "--server", &server, "--project", "shop"];
    Ran::of(project.command(PROGRAM).args(upload).env("LURCHER_TOKEN", "unused"))
        .expect(2)
        .says("reftable format");
}
