//! The order of work: set-up, then entry points, then unreached functions, then the readers of shared writes.
//!
//! Invariant: tasks are cut into batches by their own order alone, and each batch has a machine to itself. The number
//! of threads therefore changes nothing but the time.

use std::borrow::Cow;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::Options;
use crate::interpret::{Machine, Outcome, Setup, Task, World};
use crate::link::Program;
use crate::value::FuncRef;

/// Larger batches reuse more summaries; smaller ones spread better over cores.
const ENDPOINTS_PER_BATCH: usize = 48;
const FUNCTIONS_PER_BATCH: usize = 256;
/// Input is followed through this many hand-overs between requests.
const SHARED_ROUNDS: usize = 2;

struct Batch {
    tasks: Vec<Task>,
    /// Which wave it ran in.
    wave: usize,
    outcome: Outcome,
}

pub fn run(program: &Program, options: &Options) -> Vec<Outcome> {
    let Some(machine) = Machine::new(program, options, Cow::Owned(World::new(program))) else { return Vec::new() };
    let Setup { mut world, outcome, mut endpoints, functions } = machine.set_up();
    endpoints.sort_by_key(Task::function);
    let run = |world: &World, tasks: &[Task], reached: &FxHashSet<FuncRef>| {
        Machine::new(program, options, Cow::Borrowed(world)).map(|it| it.run_tasks(tasks, reached)).unwrap_or_default()
    };
    // Functions that nothing names go before the rest, which they then reach with better arguments.
    let (roots, others) = functions
        .into_iter()
        .partition(|task| !program.survey.mentioned.contains(&program.function(task.function()).name));
    let (mut batches, mut reached_before) = (Vec::<Batch>::new(), Vec::new());
    let mut reached = outcome.reached.clone();
    for (wave, (mut tasks, size)) in
        [(endpoints, ENDPOINTS_PER_BATCH), (roots, FUNCTIONS_PER_BATCH), (others, FUNCTIONS_PER_BATCH)]
            .into_iter()
            .enumerate()
    {
        tasks.retain(|task| wave == 0 || !reached.contains(&task.function()));
        let batch = |tasks: &[Task]| Batch { outcome: run(&world, tasks, &reached), tasks: tasks.to_vec(), wave };
        let done: Vec<Batch> = tasks.par_chunks(size).with_max_len(1).map(batch).collect();
        reached_before.push(reached.clone());
        reached.extend(done.iter().flat_map(|batch| &batch.outcome.reached));
        batches.extend(done);
    }
    for _ in 0..SHARED_ROUNDS {
        let writes: Vec<_> = batches
            .iter()
            .flat_map(|batch| &batch.outcome.writes)
            .filter(|write| world.merge(write))
            .cloned()
            .collect();
        let readers = batches
            .par_iter_mut()
            .with_max_len(1)
            .filter(|batch| writes.iter().any(|write| batch.outcome.has_read(write)));
        readers.for_each(|batch| batch.outcome = run(&world, &batch.tasks, &reached_before[batch.wave]));
    }
    // Freeing a large world takes as long as a small scan, and nothing waits for it.
    rayon::spawn(move || drop(world));
    std::iter::once(outcome).chain(batches.into_iter().map(|batch| batch.outcome)).collect()
}
