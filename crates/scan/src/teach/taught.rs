//! Lets drafts of specs serve the review that made them.
//!
//! Invariant: a draft only adds to what the agents are shown. The engine's findings, its gaps and the
//! code that is read in full stay as they are, since no person has checked the draft.

use std::collections::HashSet;

use lurcher_base::{Candidate, Confidence, Origin, Route};

use crate::{Draft, Error, Extras, Scanner};

/// What the engine sees only with the drafts.
#[derive(Default)]
pub(crate) struct Taught {
    pub routes: Vec<Route>,
    /// They rest on a model's word, so each is a report of Hunt's until Analysis confirms it.
    pub reports: Vec<Candidate>,
}

impl Scanner {
    pub fn teach_review(&self, draft: &mut Draft, specs: &[&str]) -> Result<(), Error> {
        let (known, mut taught) = (draft.analysed, Taught::default());
        let mut places: HashSet<_> =
            known.routes.iter().map(|it| (it.file.clone(), it.line)).collect();
        let findings = known.candidates.iter().filter(|it| it.is_finding(Confidence::Medium));
        let found: HashSet<_> = findings.map(|it| &it.id).collect();
        // Each was tested alone, and two may not load together.
        for spec in specs {
            let mut with = self.analyse_with_draft(draft.parsed, Some(spec), &Extras::default())?;
            with.routes.retain(|it| !places.contains(&(it.file.clone(), it.line)));
            places.extend(with.routes.iter().map(|it| (it.file.clone(), it.line)));
            taught.routes.append(&mut with.routes);
            let is_new = |it: &Candidate| {
                it.is_finding(Confidence::Medium)
                    && !it.is_info()
                    && !found.contains(&it.id)
                    && draft.target.covers(&it.location.file)
            };
            taught.reports.extend(with.candidates.into_iter().filter(is_new).map(|it| Candidate {
                id: String::new(),
                origin: Origin::Hunt,
                confidence: Confidence::Low,
                group: None,
                ..it
            }));
        }
        draft.taught = taught;
        Ok(())
    }
}
