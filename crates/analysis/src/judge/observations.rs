//! Puts into words what the interpreter knew at the code that a probe names.

use super::Judge;
use super::tested::Checking;
use crate::Observation;
use crate::events::Event;
use crate::spec::Harm;
use crate::value::{HOLE, Label, Proof, Trait};

impl Judge<'_> {
    pub(super) fn cleaned(&self) -> Vec<crate::Cleaned> {
        crate::sorted(self.events().filter_map(|(result, event)| match *event {
            Event::Flow { rule, site, ref label, .. }
                if self.options.lists_checks
                    && self.checking(result, rule, site, label) == Checking::Enough =>
            {
                Some(crate::Cleaned {
                    site: self.program.order.site(site),
                    rule: rule.id(),
                    by: crate::CleanedBy::Proof,
                })
            }
            Event::Cleaned { rule, site, by } => {
                Some(crate::Cleaned { site: self.program.order.site(site), rule: rule.id(), by })
            }
            _ => None,
        }))
    }

    pub(super) fn observations(&self) -> Vec<Observation> {
        let events = self.options.probe.iter().flat_map(|_| self.events());
        crate::sorted(events.filter_map(|(_, event)| {
            let Event::Observed { site, text, labels } = event else { return None };
            let labels: String =
                labels.iter().map(|label| format!("; {}", self.describe_label(label))).collect();
            Some(Observation { site: *site, text: format!("{text}{labels}") })
        }))
    }

    fn describe_label(&self, label: &Label) -> String {
        let source = self.program.snapshot().locate(label.source().site);
        let follower = self.program.specs.own.ids().find(|rule| rule.label() == label.kind);
        let kind = match follower {
            Some(rule) => format!("data for {}", rule.id()),
            None => format!("{:?}", label.kind).to_lowercase(),
        };
        let text = format!("{kind} from {}:{}", source.file, source.line);
        let cleaned = label.proof;
        let rules: Vec<&str> = self
            .program
            .specs
            .rule_ids()
            .filter(|&rule| self.program.specs.harm(rule, cleaned, label) == Harm::None)
            .map(|rule| rule.id())
            .collect();
        let notes = [
            label.traits.has(Trait::Scalar).then(|| "a number, boolean or enum".to_owned()),
            (label.assumptions > 0).then(|| format!("through {} unknown calls", label.assumptions)),
            label.prefix.as_ref().map(|prefix| format!("after {:?}", prefix.replace(HOLE, "…"))),
            Some(cleaned.lacked())
                .filter(|it| !it.is_empty() && !cleaned.contains(Proof::validated()))
                .map(|it| format!("without {it:?}")),
            match cleaned.contains(Proof::validated()) {
                true => Some("validated".to_owned()),
                false => (!rules.is_empty()).then(|| format!("safe from {}", rules.join(", "))),
            },
        ];
        notes.into_iter().flatten().fold(text, |text, note| format!("{text}, {note}"))
    }
}
