//! Chooses the functions that are run to presume where the data at a sink comes from: see
//! `interpret/task/presume.rs`.

use lurcher_base::{Confidence, Site};
use lurcher_ir::FuncId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Counted;
use super::runner::{Outcomes, Runner};
use crate::events::Event;
use crate::interpret::{ARGUMENT, Task, TaskResult};
use crate::semantics::{Members, Semantics};
use crate::spec::Presumes;
use crate::summary::Footprint;
use crate::value::FuncRef;

/// A sink's data is sought in its function, and in this many levels of callers.
const MAX_CALLERS: usize = 3;

/// What the other runs have shown.
struct Seen {
    unexplained: FxHashSet<Site>,
    callers: FxHashMap<FuncRef, Vec<FuncRef>>,
    /// The templates that nothing was seen to render.
    unrendered: FxHashSet<FuncRef>,
    /// The position of each function's task.
    tasks: FxHashMap<FuncRef, usize>,
}

impl Seen {
    /// Also gives the functions that hold an unexplained sink.
    fn new(runner: &Runner, counted: &Counted) -> (Self, Vec<FuncRef>) {
        let (mut unexplained, mut holders) = (FxHashSet::default(), Vec::new());
        let mut callers = FxHashMap::<_, Vec<_>>::default();
        let roots = counted.iter().map(|(_, outcome)| &outcome.footprint);
        for footprint in Footprint::all_below(roots.chain([&runner.setup.footprint])) {
            for &(site, function) in &footprint.notes.unexplained {
                unexplained.insert(site);
                holders.push(function);
            }
            // A file's body stands for the framework, or for no caller at all.
            let is_call = |it: &&(FuncRef, FuncRef)| it.1.id != FuncId::BODY && it.0 != it.1;
            for &(callee, caller) in footprint.notes.calls.iter().filter(is_call) {
                callers.entry(callee).or_default().push(caller);
            }
        }
        for &(function, _) in &runner.setup.footprint.ran {
            callers.entry(function).or_default();
        }
        let followed = std::cell::LazyCell::new(|| {
            let served = counted.iter().filter(|(at, _)| *at < runner.setup.entries);
            let all = Footprint::all_below(served.map(|(_, outcome)| &outcome.footprint));
            all.into_iter().flat_map(|it| &it.notes.calls).map(|it| it.0).collect::<FxHashSet<_>>()
        });
        let (mut tasks, mut unrendered) = (FxHashMap::default(), FxHashSet::default());
        for (at, task) in runner.setup.tasks.iter().enumerate().skip(runner.setup.entries) {
            tasks.insert(task.function(), at);
            if !matches!(task, Task::Page(_)) || callers.contains_key(&task.function()) {
                continue;
            }
            let source = &runner.program.snapshot()[task.function().file];
            // A name such as `list.html.vm` is that of a file which is generated, and not of a page.
            let is_plain = source.name().matches('.').count() == 1 && source.text.contains("</");
            // Ruby's pages are named like `show.html.erb`, and the framework renders them.
            let is_ruby =
                Semantics::of_page(&source.path).is_some_and(|it| it.members == Members::Methods);
            let is_page = match is_ruby {
                true => {
                    (is_plain || source.name().contains(".html."))
                        && !followed.contains(&task.function())
                }
                false => is_plain,
            };
            if is_page {
                unrendered.insert(task.function());
            }
        }
        holders.extend(&unrendered);
        (Self { unexplained, callers, unrendered, tasks }, holders)
    }

    /// The functions that run this one: itself or the one that it is written in. A template is run
    /// by those that render it.
    fn runners(&self, runner: &Runner, function: FuncRef, found: &mut FxHashSet<FuncRef>) {
        let outer = |inner: &FuncRef| {
            Some(FuncRef { id: runner.program.function(*inner).parent?, ..*inner })
        };
        let mut around = std::iter::successors(Some(function), outer);
        let Some(own) = around.find(|it| self.tasks.contains_key(it)) else { return };
        if found.insert(own) && self.is_rendered(runner, own) {
            self.callers
                .get(&own)
                .into_iter()
                .flatten()
                .for_each(|&caller| self.runners(runner, caller, found));
        }
    }

    fn is_rendered(&self, runner: &Runner, function: FuncRef) -> bool {
        matches!(runner.setup.tasks[self.tasks[&function]], Task::Page(_))
            && !self.unrendered.contains(&function)
    }
}

/// Gives the number of tasks that it ran, and their flows.
pub fn presume(runner: &Runner, counted: &Counted, kept: &mut Outcomes) -> (usize, TaskResult) {
    let (seen, mut waiting) = Seen::new(runner, counted);
    let (mut done, mut events, mut tasks_run) = (FxHashSet::default(), Vec::new(), 0);
    for _ in 0..=MAX_CALLERS {
        let mut found = FxHashSet::default();
        waiting.drain(..).for_each(|function| seen.runners(runner, function, &mut found));
        found.retain(|&function| !seen.is_rendered(runner, function) && done.insert(function));
        let tasks = crate::sorted(found.iter().map(|function| seen.tasks[function]));
        tasks_run += runner.run_presuming(kept, tasks.iter().copied());
        for (at, outcome) in kept.of(tasks) {
            let function = runner.setup.tasks[at].function();
            let is_page = seen.unrendered.contains(&function);
            let callers = seen.callers.get(&function);
            let mut asks_callers = false;
            for event in outcome.results.iter().flat_map(|result| result.events.iter()) {
                let Event::Flow { rule, site, label, confidence } = event else { continue };
                if !is_page && !seen.unexplained.contains(site) {
                    continue;
                } else if label.origin != ARGUMENT {
                    events.push(event.clone());
                    continue;
                }
                asks_callers = true;
                if runner.program.specs.traits(*rule).presumes == Presumes::Argument {
                    let confidence = if callers.is_some() { Confidence::Low } else { *confidence };
                    let (rule, site, label) = (*rule, *site, label.clone());
                    events.push(Event::Flow { rule, site, label, confidence });
                }
            }
            waiting.extend(callers.filter(|_| asks_callers).into_iter().flatten());
        }
    }
    (tasks_run, TaskResult { route: None, events: crate::events::distinct(events).into() })
}
