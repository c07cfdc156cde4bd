//! One finding: its code, the model's reasoning, its repair and its history.

use askama::Template;
use axum::extract::{Path, Query};
use axum::response::Response;
use lurcher_base::{Origin, Rule};
use lurcher_findings::{FindingDetail, Scope, Status};

use lurcher_store::Role;

use super::code;
use super::shell::{Shell, render};
use super::triage::TriageForm;
use super::wording::{self, Amount, Moment, Words};
use crate::App;
use crate::error::Result;
use crate::gate::Viewer;

#[derive(Template)]
#[template(path = "finding.html")]
struct FindingPage {
    shell: Shell,
    detail: FindingDetail,
    rule: Option<&'static Rule>,
    paths: Vec<code::Path>,
    /// The scan and the agent behind the model's verdict.
    judge: Option<(String, String)>,
    may_triage: bool,
    assignees: Vec<String>,
    form: TriageForm,
}

impl FindingPage {
    fn finder(&self) -> &str {
        match &self.detail.candidate.origin {
            Origin::Engine => "the engine",
            Origin::Hunt => "a Hunt agent",
            Origin::Import(scanner) => scanner,
        }
    }
}

pub async fn show(
    app: App,
    _: Viewer,
    shell: Shell,
    Path(id): Path<String>,
    Query(scope): Query<Scope>,
) -> Result<Response> {
    let detail = app.store().finding(&id, &scope).await?;
    let judge = if detail.candidate.verdict.is_some() { app.judge_of(&detail).await? } else { None };
    let (rule, paths) = (Rule::find(&detail.candidate.rule), code::paths(&detail));
    let may_triage = app.store().role_in(&detail.finding.project).await? >= Role::Triager;
    let assignees = app.store().triagers(Some(&detail.finding.project)).await?;
    render(FindingPage { shell, detail, rule, paths, judge, may_triage, assignees, form: TriageForm::default() })
}
