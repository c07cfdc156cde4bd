//! The tools that list where a symbol is used or called.

use lurcher_base::{FileId, Language, Name, Span};

use crate::definitions::{Defined, Query};
use crate::navigation::{Binding, Kind, Outline, Receiver, Reference};
use crate::page::clipped;
use crate::resolve::{Meaning, Resolver, has_implicit_this};
use crate::{Arguments, Browser, Page, TextBlock, counted};

/// Resolving takes time in proportion to a file's definitions. Past this many, a file's mentions
/// are listed by name.
const MAX_RESOLVED_IN_FILE: usize = 2_000;
/// So are all mentions of a name with more definitions than this.
const MAX_NAMESAKES: usize = 5_000;
const MAX_OVERRIDES_COMPARED: usize = 20;
const MAX_ALIASES: usize = 20;
const MOST_DEFINITIONS_NAMED: usize = 3;

/// A line that uses the symbol.
struct Hit {
    is_by_name: bool,
    file: FileId,
    line: u32,
    span: Span,
}

#[derive(Default)]
struct Hits {
    hits: Vec<Hit>,
    /// Mentions of the name that mean something else.
    other_count: usize,
    /// Files that hold the name and did not parse in full.
    partial_count: usize,
}

pub fn find_references(
    browser: &Browser,
    arguments: Arguments,
    page: &mut Page,
) -> Result<(), String> {
    list(browser, arguments, false, page)
}

pub fn get_callers(browser: &Browser, arguments: Arguments, page: &mut Page) -> Result<(), String> {
    list(browser, arguments, true, page)
}

fn list(
    browser: &Browser,
    arguments: Arguments,
    calls_only: bool,
    page: &mut Page,
) -> Result<(), String> {
    let symbol = arguments.text("symbol");
    let query = Query::parse(symbol)?;
    let wanted = browser.look_up(&query);
    let Hits { hits, other_count, partial_count } =
        Search { browser, query: &query, wanted: &wanted, calls_only }.run();
    if wanted.is_empty() && hits.is_empty() {
        return Err(browser.not_defined(symbol, &query));
    }
    let named = if page.room() < 2_000 { 1 } else { MOST_DEFINITIONS_NAMED };
    wanted.iter().take(named).for_each(|&defined| page.write(browser.describe(defined)));
    if wanted.len() > named {
        page.line(format_args!("and {} more: read_definition lists them.", wanted.len() - named));
    } else if wanted.is_empty() {
        page.line(format_args!("The project does not define `{symbol}`."));
    }
    let by_name = hits.iter().filter(|hit| hit.is_by_name).count();
    let mut summary = format!(
        "{} on {}",
        if calls_only { "Called" } else { "Used" },
        counted(hits.len(), "line")
    );
    if by_name > 0 {
        summary += &format!(", {by_name} of them by name alone");
    }
    if other_count > 0 {
        summary += &format!(
            "; {} of the name resolved to something else",
            counted(other_count, "other mention")
        );
    }
    if partial_count > 0 {
        summary +=
            &format!("; {} with the name parsed only in part", counted(partial_count, "file"));
    }
    page.line(format_args!("{summary}."));
    page.list(&hits, arguments.offset(), usize::MAX, |hit, above| {
        let file = browser.view(hit.file);
        let heading = |hit: &Hit| {
            let around =
                browser.symbol_around(hit.file, hit.span).map(|it| format!(", in {}", it.name));
            let mark = if hit.is_by_name { " (by name)" } else { "" };
            format!("{}{}{mark}", browser.snapshot()[hit.file].path, around.unwrap_or_default())
        };
        let own = Some(heading(hit)).filter(|own| above.is_none_or(|above| heading(above) != *own));
        let block = own.map(TextBlock::line).unwrap_or_default();
        let column = hit.span.start.saturating_sub(file.line_span(hit.line).start);
        block.code(hit.line, &clipped(file.line(hit.line), column as usize))
    });
    Ok(())
}

struct Search<'a> {
    browser: &'a Browser,
    query: &'a Query<'a>,
    wanted: &'a [Defined<'a>],
    calls_only: bool,
}

impl<'a> Search<'a> {
    fn run(&self) -> Hits {
        let (browser, snapshot) = (self.browser, self.browser.snapshot());
        let mut found = Hits::default();
        let mut resolver = Resolver::new(browser);
        let hit = |file: FileId, span: Span, is_by_name| Hit {
            is_by_name,
            file,
            line: snapshot[file].line_of(span.end.saturating_sub(1)),
            span,
        };
        let wanted_places: rustc_hash::FxHashSet<_> =
            self.wanted.iter().map(|it| (it.file, it.name_span)).collect();
        let is_wanted =
            |defined: &Defined| wanted_places.contains(&(defined.file, defined.name_span));
        // One of each sort is enough to judge whether a name alone could mean any of them.
        let mut sorts = self.wanted.to_vec();
        let sort = |it: &Defined| {
            (
                snapshot[it.file].language,
                it.kind as u8,
                it.owner.is_some(),
                it.scope.is_some(),
                it.is_abstract,
            )
        };
        sorts.sort_by_key(sort);
        sorts.dedup_by_key(|it| sort(it));
        let most_resolved = if resolver.namesakes(self.query.name).len() > MAX_NAMESAKES {
            0
        } else {
            MAX_RESOLVED_IN_FILE
        };
        let is_default = |it: &&Defined| {
            browser.outline(it.file).default_export == Some(it.name) && it.owner.is_none()
        };
        let exporters: Vec<_> = self.wanted.iter().filter(is_default).map(|it| it.file).collect();
        // A default export is imported under any name.
        let outlines = if exporters.is_empty() {
            browser.outlines_with(self.query.name)
        } else {
            browser.outlines()
        };
        for (file, outline) in outlines {
            found.partial_count +=
                usize::from(outline.is_partial && snapshot[file].text.contains(&*self.query.name));
            let mentions = self
                .names_in(file, &exporters)
                .into_iter()
                .flat_map(|name| outline.references_to(name));
            for (index, reference) in
                mentions.filter(|it| it.is_call || !self.calls_only).enumerate()
            {
                if self.wanted.is_empty() {
                    found.hits.extend(
                        self.is_spelled_so(outline, reference)
                            .then(|| hit(file, reference.span, true)),
                    );
                    continue;
                }
                let meaning = if index < most_resolved {
                    resolver.resolve(file, reference)
                } else {
                    Meaning::Unknown
                };
                if meaning.definitions().iter().any(is_wanted) {
                    found.hits.push(hit(file, reference.span, false));
                } else if sorts
                    .iter()
                    .any(|&wanted| self.may_mean(file, reference, &meaning, wanted))
                    || self.is_by_dispatch(&mut resolver, &meaning)
                {
                    found.hits.push(hit(file, reference.span, true));
                } else {
                    found.other_count += 1;
                }
            }
        }
        // The engine also knows the calls that go by another name, such as a callback's.
        let mut calls: Vec<_> = self
            .wanted
            .iter()
            .flat_map(|it| browser.calls().ending_near(it.file, it.span.end))
            .collect();
        calls.sort_unstable();
        calls.dedup();
        for used in calls.into_iter().map(|at| &browser.project.code_map.uses[at]) {
            if browser.definition_at(used.definition).as_ref().is_some_and(is_wanted) {
                found.hits.push(hit(used.site.file, used.site.span, false));
            }
        }
        found.hits.sort_by_key(|hit| (hit.file, hit.line, hit.is_by_name));
        found.hits.dedup_by_key(|hit| (hit.file, hit.line));
        found.hits.sort_by_key(|hit| (hit.is_by_name, snapshot[hit.file].left_out));
        found
    }

    /// A call of a base's method may reach an override, and a call of an implementation fulfils an
    /// interface.
    fn is_by_dispatch(&self, resolver: &mut Resolver<'a>, meaning: &Meaning<'a>) -> bool {
        self.wanted.iter().take(MAX_OVERRIDES_COMPARED).any(|&wanted| {
            meaning.definitions().iter().take(MAX_OVERRIDES_COMPARED).any(|&other| {
                resolver.overrides(wanted, other)
                    || wanted.is_abstract && resolver.overrides(other, wanted)
            })
        })
    }

    /// The symbol's name and the aliases that a file imports it under.
    fn names_in(&self, file: FileId, exporters: &[FileId]) -> Vec<Name> {
        let mut names = vec![self.query.name];
        for (index, import) in self.browser.outline(file).imports.iter().enumerate() {
            let is_default = || {
                import.member.is_none_or(|member| member == "default")
                    && exporters
                        .iter()
                        .any(|it| self.browser.import_targets(file)[index].contains(it))
            };
            if let Binding::Name(alias) = import.binding
                && (import.member == Some(self.query.name) || !exporters.is_empty() && is_default())
                && names.len() < MAX_ALIASES
                && !names.contains(&alias)
            {
                names.push(alias);
            }
        }
        names
    }

    /// For a library's symbol: whether a mention has the qualifier that was asked for, or imports
    /// it from there.
    fn is_spelled_so(&self, outline: &Outline, reference: &Reference) -> bool {
        let Some(&qualifier) = self.query.qualifiers.last() else {
            return self.query.path.is_none();
        };
        let is_from_there = |local: Name| {
            outline
                .imports
                .iter()
                .any(|it| it.binding == Binding::Name(local) && it.module.ends_with(qualifier))
        };
        match reference.receiver {
            Receiver::None => is_from_there(reference.name),
            Receiver::Name(receiver) | Receiver::Field(receiver) | Receiver::Path(receiver) => {
                let mut variables = outline.variables_at(receiver, reference.span);
                receiver == qualifier
                    || is_from_there(receiver)
                    || variables
                        .any(|variable| variable.type_name.is_some_and(|name| name == qualifier))
            }
            _ => false,
        }
    }

    /// Whether a mention that was not resolved to a definition could still reach it.
    fn may_mean(
        &self,
        file: FileId,
        reference: &Reference,
        meaning: &Meaning,
        wanted: Defined,
    ) -> bool {
        let snapshot = self.browser.snapshot();
        let Some(language) = snapshot[file].language else { return false };
        if wanted.scope.is_some() || !snapshot[file].is_related_to(&snapshot[wanted.file]) {
            return false;
        }
        match (meaning, reference.receiver) {
            (Meaning::Foreign, _) => false,
            // These languages do not say in a type's definition which interfaces it fulfils.
            (Meaning::Defined(others), _) if matches!(language, Language::Go | Language::Rust) => {
                others.iter().any(|other| {
                    let is_beside = snapshot[other.file].folder() == snapshot[wanted.file].folder();
                    let is_build_variant = language == Language::Go
                        && is_beside
                        && other.qualified_name == wanted.qualified_name;
                    is_build_variant
                        || other.kind == Kind::Method
                            && wanted.kind == Kind::Method
                            && other.is_abstract != wanted.is_abstract
                })
            }
            (Meaning::Defined(_), _) => false,
            (_, Receiver::Label) => wanted.kind == Kind::Field,
            // Kotlin's extensions are written at the top level and called as members.
            (Meaning::UnknownMember, _) => wanted.owner.is_some() || language == Language::Kotlin,
            (_, Receiver::None) => {
                wanted.owner.is_none()
                    || has_implicit_this(language)
                    || wanted.kind == Kind::Constant
                        && matches!(language, Language::Rust | Language::C)
            }
            _ => true,
        }
    }
}
