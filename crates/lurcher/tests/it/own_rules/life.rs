//! What becomes of a recorded finding when its rule changes.

use super::{RULE, RULES, SPEC, ruled};
use crate::support::Project;

fn standings_after_scan(project: &Project, arguments: &[&str]) -> Vec<String> {
    project.scan(arguments);
    project.standings(RULE)
}

#[test]
fn only_a_change_of_the_code_fixes_it() {
    let project = ruled();
    assert_eq!(standings_after_scan(&project, &[]), ["open"]);
    project.edit(SPEC, "requests.get", "requests.post");
    assert_eq!(standings_after_scan(&project, &[]), ["open not-examined"]);
    project.write(SPEC, RULES.replace(RULE, "acme-renamed"));
    assert_eq!(standings_after_scan(&project, &[]), ["suppressed"]);
    assert_eq!(project.standings("acme-renamed"), ["open"]);
    project.write(SPEC, RULES);
    assert_eq!(standings_after_scan(&project, &[]), ["open"]);
    project.edit(SPEC, "Raw request", "Unproxied request");
    project.edit("shop/billing.py", "requests.get(\"https://a.example\")", "[]");
    assert_eq!(standings_after_scan(&project, &[]), ["fixed guarded"]);
}

#[test]
fn a_scan_that_lacks_the_rule_says_nothing_of_it_and_triage_holds() {
    let project = ruled();
    project.write("lurcher.toml", "");
    let with_rule = ["--specs", "security"];
    assert_eq!(standings_after_scan(&project, &with_rule), ["open"]);
    assert_eq!(standings_after_scan(&project, &[]), ["open not-examined"]);
    project.triage(&project.first_id(), &["--status", "false-positive"]).expect(0);
    project.scan(&with_rule).expect(0);
    let ticket = project.run(&["findings", "show", &project.first_id(), "--format", "markdown"]);
    ticket.expect(0).says("Raw request").says("client.fetch.");
}
