//! A breach of a team's own rule, before a model.

use super::script::{Model, diligent};
use super::{Bench, finding};
use crate::own_rules::ruled;

#[test]
fn analysis_is_asked_only_whether_the_code_breaks_the_rule() {
    let (bench, model) = (Bench { project: ruled(), ..Bench::new(&[]) }, Model::start(diligent));
    let report = bench.review(&model, &[]).expect(1).json();
    assert_eq!(finding(&report, "acme-no-raw-requests")["verdict"]["outcome"], "confirmed");
    let calls = model.take_calls();
    let opening = calls.iter().find(|call| call.role() == "analysis").unwrap().opening();
    assert!(
        opening.contains("through acme_client.\nThis is a rule of the team's own"),
        "{opening}"
    );

    bench.project.edit("security/rules.toml", "Call other services", "Call partners");
    bench.review(&model, &[]).expect(1);
    assert!(model.take_calls().iter().any(|call| call.opening().contains("Call partners")));
}
