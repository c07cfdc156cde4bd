//! The engine: links a project's IR, interprets it under specs, and judges what it saw.
//!
//! Nothing here touches disk, clock or network, and the same input gives the same output on any
//! number of threads.

/// A name that is interned once. Interning hashes and takes a lock, which is too slow for the
/// interpreter's hot paths.
macro_rules! name {
    ($text:expr) => {{
        static NAME: std::sync::LazyLock<lurcher_base::Name> =
            std::sync::LazyLock::new(|| $text.into());
        *NAME
    }};
}

mod api;
mod contract;
mod events;
mod handover;
mod heap;
mod interpret;
mod judge;
mod link;
mod memory;
mod patterns;
mod schedule;
mod semantics;
mod spec;
mod sql;

mod summary;
mod urls;
mod value;
mod wording;

pub use api::*;
pub use contract::{Contract, ContractKind, Operation, contracts};
pub use link::{ImportGraph, missing_imports};
use lurcher_base::{CodeMap, Use};
pub use memory::Memory;
pub use spec::{
    Definition, Excerpt, LibraryInfo, SpecError, SpecFile, Specs, definitions, spec_schema,
};
pub use urls::{glob_matches, is_variable};

/// Runs on the current rayon pool, whose threads need `STACK_BYTES` of stack.
pub fn analyse(project: Project, specs: &Specs, options: &Options) -> Analysis {
    analyse_again(project, specs, options, &mut Memory::default())
}

/// The same, repeating only what has changed since the analysis that left `memory`.
pub fn analyse_again(
    project: Project,
    specs: &Specs,
    options: &Options,
    memory: &mut Memory,
) -> Analysis {
    let memory::Recalled { code, tables, earlier } = memory.recall(project, specs, options);
    let program = |project| link::Program { project, specs, order: &code.order, tables: &tables };
    let work = schedule::run(&program(code.anchored()), options, earlier);
    let analysis = conclude(&program(code.placed()), options, work.as_ref(), &code);
    if let Some(work) = work {
        memory.remember(options, code, tables, work);
    }
    analysis
}

fn conclude(
    program: &link::Program,
    options: &Options,
    work: Option<&schedule::Work>,
    code: &memory::Code,
) -> Analysis {
    let notes = work.map(schedule::Work::notes).unwrap_or_default();
    let events = events::distinct(notes.iter().flat_map(|notes| notes.events.iter().cloned()));
    let of_code = interpret::TaskResult { route: None, events: events.into() };
    let anchored: Vec<_> =
        work.into_iter().flat_map(schedule::Work::results).chain([&of_code]).collect();
    let placed = code.anchors.results(&anchored);
    let results = placed.as_ref().map_or(anchored, |placed| placed.iter().collect());
    let place = |it: &Use| Use {
        site: code.true_site(it.site),
        definition: code.true_site(it.definition),
        ..*it
    };
    let map_code = || CodeMap {
        uses: sorted(notes.iter().flat_map(|notes| notes.uses.iter().map(place))),
        imports: if options.map_code { program.import_edges() } else { Vec::new() },
        libraries: program.libraries(),
    };
    let (analysis, code_map) = rayon::join(|| judge::judge(program, options, &results), map_code);

    let passed = notes.iter().flat_map(|notes| &notes.secrets).map(|&site| code.true_site(site));
    let wholes = sorted(analysis.secrets.iter().copied().chain(passed));
    let joined = notes
        .iter()
        .flat_map(|notes| &notes.joined)
        .filter(|(whole, _)| wholes.binary_search(&code.true_site(*whole)).is_ok());
    let secrets =
        sorted(joined.map(|(_, part)| code.true_site(*part)).chain(wholes.iter().copied()));
    Analysis { code_map, secrets, tasks_run: work.map_or(0, |work| work.tasks_run), ..analysis }
}

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items: Vec<T> = items.collect();
    items.sort_unstable();
    items.dedup();
    items
}

/// How a finding's message says that its input met a check.
pub const UNPROVED_CHECK: &str = "which could not be proved enough";
