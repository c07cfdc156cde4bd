//! A team's own rules, from their definition to every place where a finding goes. What they find in
//! each language is tested by the programs under crates/analysis/tests/programs/own.

mod examples;
mod life;
mod mistakes;

use serde_json::json;

use crate::mcp::Client;
use crate::support::{Project, token};

pub const RULES: &str = r#"language = "python"

[rule.acme-no-raw-requests]
title = "Raw request"
message = "Call other services through acme_client."
severity = "high"
cwe = 918
fix = "Use acme_client.fetch."
except-files = "/client/"

[[check]]
rule = "acme-no-raw-requests"
path = "requests.get"
"#;

const RULE: &str = "acme-no-raw-requests";
const SPEC: &str = "security/rules.toml";
const SETTINGS: &str = "specs = [\"security\"]\n";
const CALLER: &str =
    "import requests\n\n\ndef rates():\n    return requests.get(\"https://a.example\")\n";
const BREACH: &str = "acme-no-raw-requests shop/billing.py:5";

/// Text that does harm wherever it is not treated as text.
pub const HOSTILE: &str = r"<img src=x onerror=alert(1)> [a](https://a.example) \u001b[2J @all";

/// It breaks its one rule once.
pub fn ruled() -> Project {
    Project::new(&[
        ("lurcher.toml", SETTINGS),
        (SPEC, RULES),
        ("shop/billing.py", CALLER),
        ("client/http.py", CALLER),
    ])
}

#[test]
fn a_finding_has_its_rules_words_in_every_format() {
    let project = ruled();
    let ran = project.scan(&[]).expect(1);
    assert_eq!(ran.findings(), [BREACH]);
    let finding = &ran.json()["findings"][0];
    assert_eq!((&finding["cwe"], &finding["severity"]), (&json!(918), &json!("high")));
    for format in ["text", "sarif", "gitlab", "markdown", "html", "github"] {
        let ran = project.run(&["scan", "--no-record", "--format", format]).expect(1);
        ran.says(RULE).says("Call other services through").says("client.fetch.");
    }
    let sarif = project.run(&["scan", "--format", "sarif"]).json();
    let rule = &sarif["runs"][0]["tool"]["driver"]["rules"][0];
    assert_eq!(
        (&rule["id"], &rule["shortDescription"]["text"]),
        (&json!(RULE), &json!("Raw request"))
    );
    assert_eq!(rule["properties"]["tags"][1], "external/cwe/cwe-918");
    let id = finding["id"].as_str().unwrap();
    let shown = Client::stateless(&project).call("explain_finding", json!({ "id": id })).unwrap();
    assert!(
        shown.contains("Raw request (CWE-918)") && shown.contains("Use acme_client"),
        "{shown}"
    );
}

#[test]
fn a_rules_words_stay_text_and_are_masked() {
    let project = ruled();
    // The secret's own finding would quote the spec, as code.
    project.write("lurcher.toml", format!("{SETTINGS}[rules]\nhardcoded-secret = 'off'"));
    let secret = token('a');
    for words in
        ["Raw request", "Call other services through acme_client.", "Use acme_client.fetch."]
    {
        project.edit(SPEC, words, &format!("{HOSTILE} {secret}"));
    }
    let run = |arguments: &[&str]| project.run(arguments).says("onerror").never_says(&secret);
    for format in ["text", "json", "sarif", "gitlab", "github"] {
        run(&["scan", "--format", format]).never_says("\u{1b}");
    }
    run(&["scan", "--format", "html"]).never_says("<img");
    run(&["scan", "--format", "markdown"]).never_says(" <img").never_says("@all");
    run(&["rules"]).never_says("\u{1b}");
    run(&["rules", RULE]).never_says("\u{1b}");
}

#[test]
fn the_rules_of_a_project_are_listed_and_explained() {
    let project = ruled();
    project.run(&["rules"]).expect(0).says("sql-injection").says("rules.toml:3");
    let explained = project.run(&["rules", RULE]).expect(0);
    explained.says("Raw request (CWE-918, high severity)").says("path = \"requests.get\"");
    let listed = project.run(&["rules", "--format", "json"]).json();
    assert_eq!(listed["rules"].as_array().unwrap().last().unwrap()["defined_at"], "rules.toml:3");
    project.run(&["rules", "acme-no-raw-request"]).expect(2).says(&format!("mean `{RULE}`?"));
    let elsewhere = Project::new(&[]);
    elsewhere.run(&["rules"]).expect(0).never_says(RULE);
    elsewhere.run(&["rules", "-C", project.path("").to_str().unwrap()]).says(RULE);
}

#[test]
fn settings_comments_and_baselines_know_the_rule() {
    let project = ruled();
    let with = |settings: &str| {
        project.write("lurcher.toml", format!("{SETTINGS}{settings}"));
        project.scan(&[])
    };
    with(&format!("[rules]\n{RULE} = 'off'")).expect(0).says("turn off 1 rule");
    assert_eq!(with(&format!("[rules]\n{RULE} = 'low'")).json()["findings"][0]["severity"], "low");
    let suppressed = with(&format!("[[suppress]]\nrule = '{RULE}'\nreason = 'Old'")).expect(0);
    assert_eq!(suppressed.set_aside("suppressed"), [BREACH]);
    with("[rules]\nacme-no-raw-request = 'off'").expect(1).says(&format!("Did you mean `{RULE}`?"));
    with("[rules]\nsqli = 'off'").expect(2).says("lurcher.toml:3:1: there is no rule");

    project.write("lurcher.toml", SETTINGS);
    project.run(&["baseline"]).expect(0);
    assert_eq!(project.scan(&[]).expect(0).set_aside("baseline"), [BREACH]);
    project.edit("shop/billing.py", "\")\n", &format!("\")  # lurcher-ignore {RULE}: Old\n"));
    assert_eq!(project.scan(&["--no-baseline"]).expect(0).set_aside("suppressed"), [BREACH]);
}

#[test]
fn its_files_mean_the_same_in_a_scan_of_a_subfolder() {
    let project = ruled().committed();
    project.scan(&["client"]).expect(0);
    assert_eq!(project.scan(&["shop"]).findings(), [format!("{RULE} billing.py:5")]);
    project.edit(SPEC, "except-files", "files");
    assert_eq!(project.scan(&[]).findings(), [format!("{RULE} client/http.py:5")]);
}

#[test]
fn a_change_cannot_pass_by_deleting_the_rule() {
    let project = ruled().committed();
    project.scan(&["--diff", "main"]).expect(0);
    project.write("shop/taxes.py", CALLER.replace("rates", "taxes"));
    std::fs::remove_file(project.path(SPEC)).unwrap();
    project.write("lurcher.toml", "");
    let ran = project.scan(&["--diff", "main"]).expect(1).says("edits the specs in security");
    assert_eq!(ran.findings(), [format!("{RULE} shop/taxes.py:5")]);
}

#[test]
fn a_repository_cannot_switch_off_a_rule_of_the_policy() {
    let policy = "specs = ['rules']\nrepositories-may = ['rules', 'specs']";
    let outside = Project::new(&[("policy.toml", policy), ("rules/all.toml", RULES)]);
    let policy = outside.path("policy.toml");
    let project = Project::new(&[("shop/billing.py", CALLER)]);
    let scan = || project.scan(&["--policy", policy.to_str().unwrap()]);
    for (level, severity) in [("off", "high"), ("low", "high"), ("critical", "critical")] {
        project.write("lurcher.toml", format!("[rules]\n{RULE} = '{level}'"));
        assert_eq!(scan().expect(1).json()["findings"][0]["severity"], severity);
    }
    project.scan(&[]).expect(0).says("which no spec here defines");

    project.write("lurcher.toml", SETTINGS);
    project.write(SPEC, RULES.replace("high", "info"));
    scan().expect(2).says("already defined at all.toml:3");
    project.write(SPEC, RULES.replace(RULE, "shop-own"));
    project.write("lurcher.toml", format!("{SETTINGS}[rules]\nshop-own = 'off'"));
    assert_eq!(scan().expect(1).findings(), [BREACH]);
}

#[test]
fn two_projects_in_one_process_each_have_their_own_rules() {
    let [first, second, third] = [ruled(), ruled(), ruled()];
    second.edit(SPEC, "Use acme_client.fetch.", "Ask the platform team.");
    third.write("lurcher.toml", "");
    let fixes = |project: &Project| {
        let request = lurcher_scan::Request { paths: vec![project.path("")], ..Default::default() };
        let scanner = lurcher_scan::Scanner::new(request).unwrap();
        let parsed = scanner.parse(scanner.load(None).unwrap(), None);
        let candidates = scanner.analyse(&parsed, &Default::default()).unwrap().candidates;
        Vec::from_iter(candidates.into_iter().map(|it| it.fix)).join(" ")
    };
    assert_eq!(
        [&first, &second, &third].map(fixes),
        ["Use acme_client.fetch.", "Ask the platform team.", ""]
    );
}
