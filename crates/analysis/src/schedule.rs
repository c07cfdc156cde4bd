//! The order of work: set-up, then entry points, then unreached functions, then the readers of shared writes.
//!
//! Invariant: tasks are cut into batches by their own order alone, and each batch has a machine to itself. The number
//! of threads therefore changes nothing but the time.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::Options;
use crate::interpret::{Done, Machine, Outcome, Setup, Shared, Shelf, Task, World};
use crate::link::Program;
use crate::value::FuncRef;

/// Larger batches reuse more summaries; smaller ones spread better over cores.
const ENDPOINTS_PER_BATCH: usize = 64;
const FUNCTIONS_PER_BATCH: usize = 384;
/// Input is followed through this many hand-overs between requests.
const SHARED_ROUNDS: usize = 2;
/// State with more readers than this is read through a common helper, which the first of them show well enough.
const MAX_READERS: usize = 32;

struct Batch {
    tasks: Vec<Task>,
    /// The functions that earlier waves had run.
    reached: Arc<FxHashSet<FuncRef>>,
    outcome: Outcome,
}

pub fn run(program: &Program, options: &Options) -> Vec<Outcome> {
    let shelf = Shelf::default();
    let building = Shared { world: Arc::new(World::new(program)), is_changing: true };
    let Some(machine) = Machine::new(program, options, building, &shelf) else { return Vec::new() };
    let Setup { world, outcome, mut endpoints, functions } = machine.set_up(&shelf);
    let mut world = Arc::new(world);
    let run = |world: &Arc<World>, tasks: &[Task], reached: &FxHashSet<FuncRef>| {
        let machine = Machine::new(program, options, Shared { world: world.clone(), is_changing: false }, &shelf);
        machine.map(|machine| machine.run_tasks(tasks, reached, &shelf)).unwrap_or_default()
    };
    // Neighbours in the code call the same functions, so they share summaries best.
    endpoints.sort_by_key(Task::function);
    // Functions that nothing names go before the rest, which they then reach with better arguments.
    let is_root = |task: &Task| !program.survey.mentioned.contains(&program.function(task.function()).name);
    let (roots, others): (Vec<_>, Vec<_>) = functions.into_iter().partition(is_root);
    let mut batches = Vec::<Batch>::new();
    let mut reached = outcome.reached.clone();
    for (mut tasks, size) in
        [(endpoints, ENDPOINTS_PER_BATCH), (roots, FUNCTIONS_PER_BATCH), (others, FUNCTIONS_PER_BATCH)]
    {
        tasks.retain(|task| !matches!(task, Task::Function(..)) || !reached.contains(&task.function()));
        let before = Arc::new(reached.clone());
        let batch = |tasks: &[Task]| Batch {
            outcome: run(&world, tasks, &before),
            tasks: tasks.to_vec(),
            reached: before.clone(),
        };
        let done: Vec<Batch> = tasks.par_chunks(size).with_max_len(1).map(batch).collect();
        reached.extend(done.iter().flat_map(|batch| &batch.outcome.reached));
        batches.extend(done);
    }
    for _ in 0..SHARED_ROUNDS {
        let writes = batches.iter().flat_map(|batch| &batch.outcome.done).flat_map(|done| &done.writes);
        let new: Vec<_> = writes.filter(|write| Arc::make_mut(&mut world).merge(write)).cloned().collect();
        let all: Vec<&Done> = batches.iter().flat_map(|batch| &batch.outcome.done).collect();
        let readers = |write| all.iter().filter(move |done| done.has_read(write)).take(MAX_READERS);
        let stale: FxHashSet<usize> =
            new.iter().flat_map(readers).map(|&done| std::ptr::from_ref(done).addr()).collect();
        batches.par_iter_mut().with_max_len(1).for_each(|Batch { tasks, reached, outcome }| {
            let pairs = tasks.iter().cloned().zip(&mut outcome.done);
            let (tasks, old): (Vec<Task>, Vec<_>) =
                pairs.filter(|(_, done)| stale.contains(&std::ptr::from_ref::<Done>(done).addr())).unzip();
            let again = run(&world, &tasks, reached);
            old.into_iter().zip(again.done).for_each(|(old, new)| *old = new);
            outcome.observations.extend(again.observations);
        });
    }
    // Freeing a large world takes as long as a small scan, and nothing waits for it.
    rayon::spawn(move || drop(world));
    std::iter::once(outcome).chain(batches.into_iter().map(|batch| batch.outcome)).collect()
}
