//! Runs tasks in parallel against one version of the world.

use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Counted;
use crate::Options;
use crate::heap::World;
use crate::interpret::{Lookups, Machine, Outcome, Setup, Task, TaskResult, isolating_faults};
use crate::link::Program;
use crate::summary::{Cache, Staleness, Summaries};

/// By position in `Setup::tasks`.
#[derive(Default)]
pub struct Outcomes(FxHashMap<usize, Arc<Outcome>>);

impl Outcomes {
    pub fn of(&self, tasks: impl IntoIterator<Item = usize>) -> Counted {
        tasks.into_iter().filter_map(|at| Some((at, self.0.get(&at)?.clone()))).collect()
    }

    /// Each old position gives a new one, or nothing.
    pub fn renumber(&mut self, positions: &[Option<usize>]) {
        let moved = std::mem::take(&mut self.0).into_iter();
        self.0 = moved.filter_map(|(at, outcome)| Some((positions[at]?, outcome))).collect();
    }

    pub fn forget_stale(&mut self, staleness: &mut Staleness) {
        self.0.retain(|_, outcome| {
            !staleness.is_stale(&outcome.footprint)
                && !outcome.results.iter().any(TaskResult::has_met_fault)
        });
    }
}

type Run<'r> = dyn Fn(&mut Machine, &Task) -> Outcome + Sync + 'r;

pub struct Runner<'a> {
    pub program: &'a Program<'a>,
    options: &'a Options,
    pub setup: &'a Setup,
    world: Arc<World>,
    pub cache: Cache<'a>,
    /// The look-ups of the machines that are not running.
    idle: Mutex<Vec<Lookups<'a>>>,
}

impl<'a> Runner<'a> {
    pub fn new(
        program: &'a Program<'a>,
        options: &'a Options,
        setup: &'a Setup,
        summaries: &'a Summaries,
    ) -> Self {
        let cache = Cache { own: summaries, earlier: None };
        Self { program, options, setup, world: setup.world.clone(), cache, idle: Mutex::default() }
    }

    pub fn in_world<'w>(&self, world: World, cache: Cache<'w>) -> Runner<'w>
    where
        'a: 'w,
    {
        let Self { program, options, setup, .. } = *self;
        Runner { program, options, setup, world: Arc::new(world), cache, idle: Mutex::default() }
    }

    /// Runs those of the tasks that have no outcome yet, and counts them. The routes that a task
    /// registers are served only if it `serves`.
    pub fn run(
        &self,
        outcomes: &mut Outcomes,
        tasks: impl Iterator<Item = usize>,
        serves: bool,
    ) -> usize {
        self.run_each(outcomes, tasks, &|machine, task| machine.run_task(task, serves))
    }

    /// The same, taking data of unknown origin to be stored.
    pub fn run_presuming(
        &self,
        outcomes: &mut Outcomes,
        tasks: impl Iterator<Item = usize>,
    ) -> usize {
        self.run_each(outcomes, tasks, &|machine, task| machine.run_presuming(task))
    }

    fn run_each(
        &self,
        outcomes: &mut Outcomes,
        tasks: impl Iterator<Item = usize>,
        how: &Run,
    ) -> usize {
        let missing: Vec<_> = tasks.filter(|at| !outcomes.0.contains_key(at)).collect();
        let run = |&at: &usize| Some((at, self.run_one(at, how)?));
        outcomes.0.par_extend(missing.par_iter().with_max_len(8).filter_map(run));
        missing.len()
    }

    fn run_one(&self, at: usize, how: &Run) -> Option<Arc<Outcome>> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let fresh = || {
            let lookups = idle().pop().unwrap_or_default();
            Machine::new(
                self.program,
                self.options,
                self.world.clone(),
                Some(self.setup),
                self.cache,
                lookups,
            )
        };
        let (outcome, machine) =
            isolating_faults(fresh, |machine| how(machine, &self.setup.tasks[at]))?;
        idle().push(machine.into_lookups());
        Some(Arc::new(outcome))
    }
}
