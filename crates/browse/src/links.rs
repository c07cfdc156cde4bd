//! Follows the names in a stretch of code to the project's definitions.

use std::rc::Rc;

use lurcher_base::{FileId, Language, Span};
use rustc_hash::FxHashMap;

use crate::definitions::Defined;
use crate::navigation::{Kind, Receiver, Reference};
use crate::resolve::{Meaning, Resolver};
use crate::{Browser, Symbol};

/// Bounds the work on a stretch of minified or generated code.
const MAX_NAMES_FOLLOWED: usize = 1_000;

/// With more methods of one name, a call on an unknown receiver says nothing about which is meant.
const MAX_GUESSES: usize = 3;

/// An interface with more is a plug-in point, and its implementations are reached one by one.
const MAX_IMPLEMENTATIONS: usize = 16;

/// A definition that some line names.
pub struct Link {
    pub line: u32,
    pub file: FileId,
    pub symbol: Symbol,
    /// Only its name speaks for it.
    pub is_guess: bool,
    /// Otherwise it is passed on, or used as a type or a value.
    pub is_call: bool,
}

/// It remembers what it has resolved, so keep one for many questions.
pub struct Links<'a> {
    browser: &'a Browser,
    resolver: Resolver<'a>,
    /// In source order.
    references: FxHashMap<FileId, Rc<[Reference]>>,
}

impl<'a> Links<'a> {
    pub fn new(browser: &'a Browser) -> Self {
        Self { browser, resolver: Resolver::of_product(browser), references: FxHashMap::default() }
    }

    /// The definitions that some lines name and do not hold, in order, once for each line.
    pub fn from_lines(&mut self, file: FileId, first: u32, last: u32) -> Vec<Link> {
        let (browser, text) = (self.browser, &self.browser.snapshot()[file]);
        let lines = text.line_span(first).to(text.line_span(last));
        let everything = || browser.outline(file).references_in(Span { start: 0, end: u32::MAX });
        let all = self.references.entry(file).or_insert_with(|| everything().into()).clone();
        let inside = all[all.partition_point(|it| it.span.start < lines.start)..].iter();
        let mut found: Vec<(u32, Defined, bool, bool)> = Vec::new();
        for reference in inside.take_while(|it| it.span.end <= lines.end).take(MAX_NAMES_FOLLOWED) {
            let line = text.line_of(reference.span.start);
            let (meant, is_guess) = self.meanings(file, reference);
            for defined in meant {
                let is_inside = defined.file == file && lines.contains(defined.name_span);
                let mut on_this_line = found.iter().rev().take_while(|it| it.0 == line);
                if !is_inside && !on_this_line.any(|it| it.1 == defined) {
                    found.push((line, defined, is_guess, reference.is_call));
                }
            }
        }
        let link = |(line, defined, is_guess, is_call): (_, Defined, _, _)| Link {
            line,
            file: defined.file,
            symbol: browser.symbol(defined),
            is_guess,
            is_call,
        };
        found.into_iter().map(link).collect()
    }

    /// The files that an import of `file` brings in whole under a name.
    pub fn module_named(&self, file: FileId, name: &str) -> &'a [FileId] {
        let import = self.resolver.import_of(file, name.into());
        import.filter(|it| it.0.member.is_none_or(|it| it == "default")).map_or(&[], |it| it.1)
    }

    fn meanings(&mut self, file: FileId, reference: &Reference) -> (Vec<Defined<'a>>, bool) {
        let most = match self.resolver.resolve(file, reference) {
            Meaning::Defined(definitions) => {
                let mut meant = definitions.to_vec();
                if reference.is_call && meant.iter().all(|it| it.is_abstract) {
                    meant.extend(self.implementations(meant[0]));
                }
                return (meant, false);
            }
            Meaning::Foreign => 0,
            _ if reference.receiver == Receiver::None => 1,
            _ if reference.is_call => MAX_GUESSES,
            _ => 0,
        };
        let namesakes = if most == 0 { Vec::new() } else { self.namesakes(file, reference.name) };
        (if namesakes.len() <= most { namesakes } else { Vec::new() }, true)
    }

    fn implementations(&mut self, declared: Defined<'a>) -> Vec<Defined<'a>> {
        // A Go type does not say which interfaces it implements.
        let is_go = self.browser.snapshot()[declared.file].language == Some(Language::Go);
        let mut methods = self.namesakes(declared.file, declared.name);
        methods.retain(|&it| {
            !it.is_abstract
                && it.owner.is_some()
                && (is_go || self.resolver.overrides(it, declared))
        });
        if methods.len() <= MAX_IMPLEMENTATIONS { methods } else { Vec::new() }
    }

    /// Those in the project's own code that a file could mean.
    fn namesakes(&mut self, file: FileId, name: lurcher_base::Name) -> Vec<Defined<'a>> {
        let snapshot = self.browser.snapshot();
        let is_possible = |it: &Defined| {
            let other = &snapshot[it.file];
            it.scope.is_none()
                && it.kind != Kind::Field
                && other.left_out.is_none()
                && other.is_related_to(&snapshot[file])
        };
        self.resolver.namesakes(name).iter().copied().filter(is_possible).collect()
    }
}
