//! Packs entries into parts, each one agent's work, and orders them by risk.
//!
//! Invariant: parts do not depend on the model's context, so neither do cache keys.

use std::cmp::Reverse;
use std::collections::HashMap;

use lurcher_base::{Route, Severity, Surface};

use super::coverage::Coverage;
use super::entry::{Entry, Pass};
use super::slices::Slices;
use super::{cheap, focus};
use crate::Project;
use crate::code::{Code, bytes_of};

/// About 1,200 lines: little enough to read closely, and enough that the prompt and the guards,
/// which every part repeats, are a small share of it.
const PART_BYTES: usize = 48_000;

/// With less to read than this, a review costs little however it is divided, so each surface has an
/// agent to itself. Otherwise small ones share one.
const SMALL_BYTES: usize = PART_BYTES / 4;

/// How far, and how much of, what its code calls comes with an entry of an added surface.
const ADDED_REACH: (usize, usize) = (3, 6_000);

pub(crate) struct Part<'s, 'a> {
    /// Its agent's name, such as `surface-admin`.
    pub name: String,
    /// At least one.
    pub surfaces: Vec<&'s Surface>,
    pub entries: Vec<Entry<'a>>,
}

impl Part<'_, '_> {
    pub fn risk(&self) -> Severity {
        self.surfaces.iter().map(|surface| surface.risk).max().unwrap_or(Severity::Low)
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().flat_map(|entry| &entry.blocks).map(|block| block.file.path.as_str())
    }

    /// Entry points come before what lies behind them. Then comes what holds the most that can go
    /// wrong for its size, weighted by the risk of its surface.
    fn rank(&self) -> (Pass, Reverse<usize>) {
        let pass = self.entries.iter().map(|entry| entry.pass).min().unwrap_or(Pass::EntryPoints);
        let weight: usize = self.entries.iter().map(Entry::weight).sum();
        let bytes: usize = self.entries.iter().map(Entry::bytes).sum();
        // The prompt is paid for too, so a tiny part is not the best buy by its smallness alone.
        let density = weight * (self.risk() as usize + 1) * PART_BYTES / (bytes + PART_BYTES / 8);
        (pass, Reverse(if self.entries.is_empty() { usize::MAX } else { density }))
    }
}

/// All that Hunt reads, the riskiest first, and an account of what it does not. `sinks` are the
/// lines where the engine saw a dangerous call.
pub(crate) fn parts<'s, 'a>(
    code: &Code<'a>,
    project: &Project,
    surfaces: &'s [Surface],
    sinks: &cheap::Sinks,
    is_thorough: bool,
) -> (Vec<Part<'s, 'a>>, Coverage) {
    let mut of_file = HashMap::new();
    for surface in surfaces.iter().filter(|surface| !surface.is_added) {
        let files = surface.own_files.iter().filter_map(|path| code.original.find(path));
        of_file.extend(files.map(|file| (file, surface)));
    }
    let mut files: Vec<_> = of_file.keys().copied().collect();
    files.sort_unstable();
    let (mut entries, coverage) = match project.focus {
        Some(focus) => (focus::entries(code, focus, &files, sinks), Coverage::default()),
        None => {
            let slices = Slices::cut(code, project, &files, sinks, is_thorough);
            let coverage = Coverage::of(code, &files, &slices.entries, &slices.reached);
            (slices.entries, coverage)
        }
    };

    let of_route: HashMap<*const Route, &Surface> = (surfaces.iter().filter(|it| !it.is_added))
        .flat_map(|it| it.routes.iter().map(move |&at| (&raw const code.browser.routes()[at], it)))
        .collect();
    // A surface's entry points are read together, for an agent to compare them with each other.
    let by_route = |entry: &Entry| {
        let routes = entry.handled().iter();
        routes.filter_map(|&route| of_route.get(&std::ptr::from_ref(route))).next().copied()
    };
    let group = |entry: &Entry| (entry.pass, by_route(entry).map(|surface| &surface.id));
    let surface_of = |entry: &Entry| by_route(entry).unwrap_or(of_file[&entry.blocks[0].file_id]);
    entries.sort_by_cached_key(|entry| (group(entry), entry.blocks[0].id()));
    let is_small =
        project.focus.is_none() && entries.iter().map(Entry::bytes).sum::<usize>() < SMALL_BYTES;
    let mut parts = Vec::new();
    for entries in entries.chunk_by(|a, b| !is_small || group(a).1 == group(b).1) {
        for entries in divide(entries.to_vec(), |a, b| group(a) != group(b)) {
            let mut surfaces: Vec<_> = entries.iter().map(surface_of).collect();
            surfaces.sort_by_key(|surface| &surface.id);
            surfaces.dedup_by_key(|surface| &surface.id);
            parts.push(Part { name: String::new(), surfaces, entries });
        }
    }
    // Only a team's surface has a brief. A second reading of a model's mostly repeats the first.
    let is_read_again = |it: &&Surface| it.is_added && (is_thorough || !it.brief.is_empty());
    for surface in surfaces.iter().filter(is_read_again).filter(|_| project.focus.is_none()) {
        for entries in divide(of_added(code, surface), |_, _| false) {
            parts.push(Part { name: String::new(), surfaces: vec![surface], entries });
        }
    }

    let mut counts = HashMap::new();
    for part in &mut parts {
        let id = &part.surfaces[0].id;
        part.name = match *counts.entry(id).and_modify(|count| *count += 1).or_insert(1) {
            1 => format!("surface-{id}"),
            number => format!("surface-{id}.{number}"),
        };
    }
    parts.sort_by_cached_key(Part::rank);
    (parts, coverage)
}

/// A surface that a team or a model added is a second reading, in full, of code that the others
/// hold too.
fn of_added<'a>(code: &Code<'a>, surface: &Surface) -> Vec<Entry<'a>> {
    let routes = surface.routes.iter().map(|&index| &code.browser.routes()[index]);
    let mut entries: Vec<_> = routes.map(|route| Entry::of_routes(code, vec![route])).collect();
    for entry in &mut entries {
        entry.blocks.extend(code.reached_from(&entry.blocks, ADDED_REACH.0, ADDED_REACH.1));
    }
    for file in surface.own_files.iter().filter_map(|path| code.original.find(path)) {
        let definitions = code.blocks(file).chunk_by(|a, b| a.definition == b.definition);
        entries.extend(definitions.map(|it| Entry::new(code, Pass::EntryPoints, it.to_vec())));
    }
    entries.retain(|entry| !entry.blocks.is_empty());
    entries
}

/// It cuts first where two entries `are_apart`. There is always a part, since a team's surface may
/// come with no code, for its agent to find.
fn divide<'a>(
    entries: Vec<Entry<'a>>,
    are_apart: impl Fn(&Entry, &Entry) -> bool,
) -> Vec<Vec<Entry<'a>>> {
    let entries: Vec<_> = entries.into_iter().flat_map(within_one_part).collect();
    let strength = |(before, after): (&Entry, &Entry)| {
        let (first, next) = (&before.blocks[0], &after.blocks[0]);
        let name = format!("{} {}", next.file.path, next.file.line(next.start).trim());
        (
            before.pass != after.pass,
            are_apart(before, after),
            first.file.folder() != next.file.folder(),
            first.file_id != next.file_id,
            *blake3::hash(name.as_bytes()).as_bytes(),
        )
    };
    let strengths: Vec<_> = entries.iter().zip(entries.iter().skip(1)).map(strength).collect();
    let sizes: Vec<_> = entries.iter().map(Entry::bytes).collect();
    let mut entries = entries.into_iter();
    let runs = pack(&sizes, &strengths).into_iter();
    runs.map(|(count, _)| entries.by_ref().take(count).collect()).collect()
}

/// How many entries, and how many bytes, each part takes. `strengths` are those of the cuts between
/// them.
///
/// It cuts where the entries' names say, not where the bytes run out. Filling each part in turn
/// would let one longer function shift every later part, and all of them would be paid for again.
fn pack(sizes: &[usize], strengths: &[impl Ord]) -> Vec<(usize, usize)> {
    let bytes = sizes.iter().sum();
    // Among equal names, the cut nearest the middle keeps the recursion shallow.
    let strongest = || {
        (1..sizes.len())
            .max_by_key(|at| (&strengths[at - 1], Reverse(at.abs_diff(sizes.len() / 2))))
    };
    let Some(cut) = (bytes > PART_BYTES).then(strongest).flatten() else {
        return vec![(sizes.len(), bytes)];
    };
    let mut parts = pack(&sizes[..cut], &strengths[..cut - 1]);
    let mut later = pack(&sizes[cut..], &strengths[cut..]);
    if let Some(last) = parts.last_mut().filter(|last| last.1 + later[0].1 <= PART_BYTES) {
        let (count, bytes) = later.remove(0);
        *last = (last.0 + count, last.1 + bytes);
    }
    parts.append(&mut later);
    parts
}

/// A giant function is one entry of any size.
fn within_one_part(entry: Entry) -> Vec<Entry> {
    const MOST_BYTES: usize = PART_BYTES * 3 / 4;
    if bytes_of(&entry.blocks) <= MOST_BYTES {
        return vec![entry];
    }
    let mut bytes = 0;
    let pieces = entry.blocks.chunk_by(|_, next| {
        bytes += next.bytes;
        let fits = bytes < MOST_BYTES;
        bytes *= usize::from(fits);
        fits
    });
    pieces.map(|blocks| entry.with_blocks(blocks.to_vec())).collect()
}
