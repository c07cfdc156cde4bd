//! The engine: links a project's IR, interprets it under specs, and judges what it saw.
//!
//! Nothing here touches disk, clock or network, and the same input gives the same output on any number of threads.

mod api;
mod interpret;
mod judge;
mod link;
mod patterns;
mod schedule;
mod spec;
mod urls;
mod value;

pub use api::*;
pub use link::missing_imports;
pub use spec::{LibraryInfo, SpecError, SpecFile, Specs};

/// Runs on the current rayon pool, whose threads need `STACK_BYTES` of stack.
pub fn analyse(project: Project, specs: &Specs, options: &Options) -> Analysis {
    let program = link::Program::link(project, specs);
    let outcomes = schedule::run(&program, options);
    let results: Vec<_> = outcomes.iter().flat_map(|outcome| &outcome.done).flat_map(|done| &done.results).collect();
    let mut analysis = judge::judge(&program, options, &results);
    analysis.observations = sorted(outcomes.iter().flat_map(|outcome| outcome.observations.iter().cloned()));
    let passed = outcomes.iter().flat_map(|outcome| &outcome.secrets);
    analysis.secrets = sorted(analysis.secrets.iter().chain(passed).copied());
    let joined = outcomes.iter().flat_map(|outcome| &outcome.joined);
    let parts = joined.filter(|(whole, _)| analysis.secrets.binary_search(whole).is_ok()).map(|(_, part)| part);
    analysis.secrets = sorted(analysis.secrets.iter().chain(parts).copied());
    analysis.code_map.libraries = program.libraries();
    if options.map_code {
        analysis.code_map.uses = sorted(outcomes.iter().flat_map(|outcome| outcome.uses.iter().copied()));
        analysis.code_map.imports = program.import_edges();
    }
    analysis
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort_unstable();
    items.dedup();
    items
}
