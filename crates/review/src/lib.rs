//! The agents that judge candidates and hunt for more.
//!
//! A model is a fallible witness. It reads one view of the code, with comments blanked and secrets
//! masked; all that it cites is checked against that view; and whatever it does not finish becomes
//! a gap.

mod access;
mod agent;
mod analysis;
mod causes;
mod checked_task;
mod citation;
mod code;
mod discovery;
mod dismissal;
mod evidence;
mod hunt;
mod pipeline;
mod plan;
mod rubric;
mod session;
mod threat;
mod uses;

use std::sync::Arc;

use lurcher_base::{Candidate, Event, Gap, Journal, ModelCall, Snapshot, Stage, ThreatModel};
use lurcher_browse::Browser;
use lurcher_ir::Module;

pub use agent::ANALYSIS_SHARE;
pub use checked_task::{CheckedTask, Topic};
pub use hunt::{Coverage, Focus, NotHunted, Omission};
pub use pipeline::Reviewed;
pub use plan::{Plan, PlannedUnit};
pub use session::{Conduct, Progress, Reviewer};
pub use threat::{
    AddedSurface, TeamContext, threat_model, threat_model_markdown, threat_model_text,
};

/// What is reviewed.
#[derive(Clone, Copy)]
pub struct Project<'a> {
    pub snapshot: &'a Snapshot,
    /// By `FileId`.
    pub modules: &'a [Option<Arc<Module>>],
    /// Over the same snapshot, with comments blanked.
    pub browser: &'a Browser,
    pub libraries: &'a [String],
    pub team: &'a TeamContext,
    /// Candidates that need no review, such as suppressed ones. Hunt cannot bring them back.
    pub settled: &'a [Candidate],
    /// By `FileId`, whether it lies behind a gap in the route table. Hunt reads such code in full.
    pub is_unmapped: &'a [bool],
    /// The engine's own: where it stopped following input.
    pub gaps: &'a [Gap],
    /// Nothing, if the whole project is under review.
    pub focus: Option<&'a Focus>,
}

#[derive(Clone, Copy)]
pub struct Review<'a> {
    pub project: Project<'a>,
    pub reviewer: &'a Reviewer,
    pub journal: &'a dyn Journal,
    pub on_progress: &'a dyn Fn(Progress),
}

impl<'a> Review<'a> {
    /// Hunt follows every name in the code, which is far quicker with the index of names.
    fn indexed_session(&self) -> session::Session<'a> {
        self.project.browser.index_product();
        self.session()
    }

    fn session(&self) -> session::Session<'a> {
        session::Session {
            code: code::Code::new(
                self.project.browser,
                self.project.snapshot,
                self.project.modules,
            ),
            team: self.project.team,
            focus: self.project.focus,
            plan: None,
            reviewer: self.reviewer,
            journal: self.journal,
            conduct: Default::default(),
            progress: Default::default(),
            on_progress: self.on_progress,
            gaps: Default::default(),
        }
    }
}
