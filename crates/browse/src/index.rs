//! Tables that spare a call from going through every file, or every use, of the project.

use lurcher_base::{FileId, Name, Span, Use};
use rustc_hash::FxHashMap;

use crate::navigation::Outline;

/// The files that define, mention or import each name.
#[derive(Default)]
pub struct Names {
    holders: FxHashMap<Name, Vec<FileId>>,
    /// What did not parse may hold any name.
    partial: Vec<FileId>,
}

impl Names {
    /// Files must come in order.
    pub fn add(&mut self, file: FileId, outline: &Outline) {
        if outline.is_partial {
            return self.partial.push(file);
        }
        let defined = outline.definitions.iter().map(|it| it.name);
        let mentioned =
            outline.references_in(Span { start: 0, end: u32::MAX }).into_iter().map(|it| it.name);
        for name in
            defined.chain(mentioned).chain(outline.imports.iter().filter_map(|it| it.member))
        {
            let files = self.holders.entry(name).or_default();
            if files.last() != Some(&file) {
                files.push(file);
            }
        }
    }

    /// In order.
    pub fn files_with(&self, name: Name) -> Vec<FileId> {
        let mut files: Vec<_> =
            self.holders.get(&name).into_iter().flatten().chain(&self.partial).copied().collect();
        files.sort();
        files
    }
}

/// The files that define each name, in order.
pub struct Definers(FxHashMap<Name, Vec<FileId>>);

impl Definers {
    pub fn new(outlines: &[(FileId, &Outline)]) -> Self {
        let mut definers: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (file, outline) in outlines {
            for definition in &outline.definitions {
                definers.entry(definition.name).or_default().push(*file);
            }
        }
        definers.values_mut().for_each(Vec::dedup);
        Self(definers)
    }

    pub fn of(&self, name: Name) -> &[FileId] {
        self.0.get(&name).map_or(&[], Vec::as_slice)
    }
}

/// The engine's calls, as the file and end of what each one calls, and its place among the uses.
pub struct Calls(Vec<(FileId, u32, usize)>);

impl Calls {
    pub fn new(uses: &[Use]) -> Self {
        let calls = uses.iter().enumerate().filter(|(_, used)| used.is_call);
        let mut calls: Vec<_> =
            calls.map(|(at, it)| (it.definition.file, it.definition.span.end, at)).collect();
        calls.sort_unstable();
        Self(calls)
    }

    /// The places of the calls of whatever ends at about an offset.
    pub fn ending_near(&self, file: FileId, end: u32) -> impl Iterator<Item = usize> {
        let first = self.0.partition_point(|call| (call.0, call.1 + END_SLACK) < (file, end));
        self.0[first..]
            .iter()
            .take_while(move |call| call.0 == file && call.1 <= end + END_SLACK)
            .map(|call| call.2)
    }
}

/// The engine and an outline may differ by this many bytes on where a definition ends.
pub const END_SLACK: u32 = 2;
