//! The checks that data met on its way to a sink, or in the client that sends it. One that could
//! not be proved enough lowers the flow's confidence, and is shown.

use lurcher_base::{Confidence, Site};

use super::Judge;
use crate::interpret::{Event, PREPARED, Screening, TaskResult};
use crate::spec::RuleId;
use crate::value::{Derivation, FuncRef, Label};

#[derive(PartialEq)]
pub(super) enum Checking {
    None,
    /// With the most confidence that the flow keeps.
    Unproved(Site, Confidence),
    Enough,
}

impl Judge<'_> {
    pub(super) fn checking(
        &self,
        result: &TaskResult,
        rule: RuleId,
        sink: Site,
        label: &Label,
    ) -> Checking {
        if self.program.specs.traits(rule).sought.is_none() {
            return Checking::None;
        }
        let is_arrival = |event: &Event| matches!(event, Event::Flow { site, label: own, .. } if *site == sink && own.id() == label.id());
        let (before, after) =
            result.events.split_at(result.events.iter().position(is_arrival).unwrap_or(0));
        let test = before.iter().find_map(|event| match event {
            Event::Tested { label: tested, site, rules } if rules.contains(rule) => {
                is_about(tested, label).then_some(*site)
            }
            _ => None,
        });
        let is_request = rule.id() == "ssrf";
        match (is_request.then(|| self.screening(&result.events, after, sink)).flatten(), test) {
            (Some(Screening::Whole), _) => Checking::Enough,
            // A test of the URL is there for the literal addresses that its resolver never sees.
            (Some(Screening::Names(_)), Some(test)) => Checking::Unproved(test, Confidence::Low),
            (Some(Screening::Names(test) | Screening::Partial(test)), _) | (_, Some(test)) => {
                Checking::Unproved(test, Confidence::Medium)
            }
            _ => Checking::None,
        }
    }

    /// The least that any client does which may send the request of a sink. One that the sink only
    /// prepares is sent by the next function that sends anything.
    fn screening(&self, events: &[Event], after: &[Event], sink: Site) -> Option<Screening> {
        let sent = |event: &Event| match *event {
            Event::Sent { site, screening } => Some((site, screening)),
            _ => None,
        };
        let is_prepared = events.iter().any(
            |it| matches!(it, Event::Mark { name, site } if *name == PREPARED && *site == sink),
        );
        let function = |site: Site| FuncRef {
            file: site.file,
            id: self.program.module(site.file).function_at(site.span),
        };
        let sender = after.iter().find_map(sent).map(|(site, _)| function(site));
        let sends = |site: Site| match is_prepared {
            true => sender.is_none_or(|sender| sender == function(site)),
            false => site == sink,
        };
        events.iter().filter_map(sent).filter(|(site, _)| sends(*site)).map(|it| it.1).min()
    }
}

/// Whether what was tested is the data of a flow, or a part or a copy of it.
fn is_about(tested: &Label, flow: &Label) -> bool {
    let copies = tested.derivations().take_while(|(step, _)| step.how != Derivation::Plain);
    let mut subjects =
        [tested.id()].into_iter().chain(tested.places()).chain(copies.map(|it| it.1));
    subjects.any(|id| flow.trail.steps().any(|step| step.id == id))
}
