//! Refuses a patch that clears a finding by taking away what the code was for.
//!
//! A function that a patch touches must keep its calls and results, the flagged call or a successor
//! included, and they must depend on the caller's input where they did.
//! It errs towards refusing: a model is told what was lost, and tries again.

use std::collections::BTreeSet;

use lurcher_base::{FileId, Name, SourceFile, StepKind};
use lurcher_ir::{FuncId, FunctionKind, Module};

use super::Trial;
use super::deeds::{Deed, Feeds, RESULT, deeds};
use crate::change::{Changes, touch, words};
use crate::recipes::RECIPES;

pub struct Comparison<'a> {
    pub id: FileId,
    /// Before the patches.
    pub file: &'a SourceFile,
    pub before: &'a Module,
    pub after: &'a Module,
    pub changes: &'a Changes,
}

fn ids(module: &Module) -> impl Iterator<Item = FuncId> {
    (0..module.functions.len() as u32).map(FuncId)
}

/// Not written inside another function. Its closures are read with it.
fn is_outermost(module: &Module, id: FuncId) -> bool {
    module[id].parent.is_none_or(|parent| module[parent].kind == FunctionKind::Initializer)
}

impl Comparison<'_> {
    /// Each loss, with the positions of the patches that touch its function.
    pub fn losses(&self, patches: &[&Trial]) -> Vec<(Vec<usize>, String)> {
        let old_names: BTreeSet<_> =
            self.before.functions.iter().map(|function| function.name).collect();
        let added: Vec<_> =
            ids(self.after).filter(|&id| !old_names.contains(&self.after[id].name)).collect();
        let loss = |id: FuncId| {
            let span = self.before[id].span;
            let touches = |&position: &usize| {
                patches[position].changes.in_file(self.id).iter().any(|it| touch(it.span, span))
            };
            let culprits: Vec<_> = (0..patches.len()).filter(touches).collect();
            let patches: Vec<_> = culprits.iter().map(|&position| patches[position]).collect();
            let reason = (!patches.is_empty()).then(|| self.loss(id, &patches, &added))??;
            Some((culprits, reason))
        };
        ids(self.before).filter(|&id| is_outermost(self.before, id)).filter_map(loss).collect()
    }

    fn successor(&self, id: FuncId) -> Option<FuncId> {
        let (old, moved) = (&self.before[id], self.changes.moved(self.id, self.before[id].span));
        let shared = |&new: &FuncId| {
            i64::from(self.after[new].span.end.min(moved.end))
                - i64::from(self.after[new].span.start.max(moved.start))
        };
        let is_alike = |&new: &FuncId| {
            (self.after[new].name, self.after[new].kind) == (old.name, old.kind)
                && is_outermost(self.after, new)
                && (new == FuncId::BODY) == (id == FuncId::BODY)
        };
        ids(self.after).filter(is_alike).max_by_key(shared).filter(|new| shared(new) >= 0)
    }

    fn loss(&self, id: FuncId, patches: &[&Trial], added: &[FuncId]) -> Option<String> {
        let function = &self.before[id];
        let subject = match self.before.symbol(id) {
            _ if id == FuncId::BODY => self.file.path.clone(),
            symbol if symbol.is_empty() => {
                format!(
                    "the handler at {}:{}",
                    self.file.path,
                    self.file.line_of(function.span.start)
                )
            }
            symbol => format!("`{symbol}`"),
        };
        let Some(successor) = self.successor(id) else {
            return Some(format!("it deletes {subject}"));
        };
        let (old, new) = (deeds(self.before, id, &[]), deeds(self.after, successor, added));

        let mut inputs: Feeds =
            function.parameters.iter().map(|it| function.variables[it.var.index()].name).collect();
        let (mut flagged_lines, mut sinks) = (BTreeSet::new(), Vec::new());
        for finding in patches.iter().map(|it| it.finding) {
            let steps = finding.traces.iter().flat_map(|trace| &trace.steps);
            let places = steps
                .clone()
                .map(|step| &step.location)
                .chain([&finding.location])
                .filter(|at| at.file == self.file.path);
            flagged_lines.extend(places.clone().map(|at| at.line));
            inputs.extend(
                steps
                    .clone()
                    .filter(|it| it.kind == StepKind::Source)
                    .filter_map(|it| words(&it.code).next())
                    .map(Name::from),
            );
            // A team's own rule may well forbid the call itself.
            if !RECIPES.rules.may_remove_call.has(&finding.rule) && finding.own_rule.is_none() {
                let ends = steps
                    .filter(|it| it.kind == StepKind::Sink)
                    .map(|it| &it.location)
                    .chain([&finding.location]);
                sinks.extend(
                    ends.filter(|at| at.file == self.file.path)
                        .filter_map(|at| self.file.exact_span_of(at)),
                );
            }
        }
        inputs.retain(|name| {
            name != "self"
                && !patches.iter().any(|it| RECIPES.rules.may_ignore_input.has(&it.finding.rule))
        });
        // A deed is at least as alive as another if it takes input where that did, and a computed
        // value where that did.
        let rank = |deed: &Deed| (!deed.feeds.is_disjoint(&inputs), !deed.feeds.is_empty());
        let is_sink = |deed: &Deed| {
            sinks
                .iter()
                .any(|&sink| deed.span == sink || (deed.name == RESULT && deed.span.contains(sink)))
        };
        let is_flagged = |deed: &Deed| flagged_lines.contains(&self.file.line_of(deed.span.start));
        let may_go = |deed: &Deed| {
            is_flagged(deed) && !is_sink(deed) && (deed.name != RESULT || sinks.is_empty())
        };

        let mut wanted: Vec<_> =
            old.iter().filter(|deed| !may_go(deed) && (is_sink(deed) || !is_idle(deed))).collect();
        wanted.sort_by_key(|deed| std::cmp::Reverse(rank(deed)));
        let (mut unclaimed, mut lost): (Vec<_>, Vec<&Deed>) = (new.iter().collect(), Vec::new());
        for deed in wanted {
            match unclaimed.iter().position(|it| it.name == deed.name && rank(it) >= rank(deed)) {
                // Several returns may rightly become one.
                Some(_) if deed.name == RESULT => {}
                Some(index) => drop(unclaimed.remove(index)),
                None => lost.push(deed),
            }
        }
        let has_successor = |deed: &Deed| {
            let is_new_work = |it: &&Deed| {
                it.name != RESULT
                    && !is_idle(it)
                    && !old.iter().any(|known| known.name == it.name && !is_flagged(known))
            };
            deed.name != RESULT
                && is_sink(deed)
                && unclaimed.iter().copied().filter(is_new_work).any(|it| rank(it) >= rank(deed))
        };
        let deed = lost
            .into_iter()
            .find(|deed| !has_successor(deed) && (deed.name != RESULT || rank(deed).1))?;
        Some(match (deed.name == RESULT, new.iter().any(|it| it.name == deed.name)) {
            (true, _) => format!("{subject} no longer returns what it computed"),
            (false, true) => {
                format!("{subject} no longer gives `{}` the values that it did", deed.name)
            }
            (false, false) => {
                format!("{subject} no longer calls `{}`, or anything that does its work", deed.name)
            }
        })
    }
}

fn is_idle(deed: &Deed) -> bool {
    let words = &RECIPES.words;
    [&words.idle, &words.loggers, &words.exits].iter().any(|names| names.has(&deed.name))
        || deed.name.starts_with('<')
}
