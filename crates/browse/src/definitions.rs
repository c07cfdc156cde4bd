//! Finds definitions by the name that a model or client gives, and shows them.

use lurcher_base::{FileId, Name};
use rustc_hash::FxHashSet;

use crate::browser::plain_path;
use crate::navigation::{Definition, Kind, Outline};
use crate::{Arguments, Browser, Page, TextBlock, counted, source, suggest};

#[derive(Clone, Copy)]
pub struct Defined<'a> {
    pub file: FileId,
    pub definition: &'a Definition,
}

impl PartialEq for Defined<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.definition, other.definition)
    }
}

impl std::ops::Deref for Defined<'_> {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        self.definition
    }
}

/// A symbol as it is asked for: `find`, `Store::find`, `store.Store.find` or
/// `app/store.py:Store.find`.
pub struct Query<'a> {
    pub name: Name,
    /// What stands before the name, outermost first.
    pub qualifiers: Vec<&'a str>,
    pub path: Option<String>,
}

impl<'a> Query<'a> {
    pub fn parse(symbol: &'a str) -> Result<Self, String> {
        let is_lone_colon =
            |&at: &usize| !symbol[..at].ends_with(':') && !symbol[at + 1..].starts_with(':');
        let colon = symbol.rmatch_indices(':').map(|(at, _)| at).find(is_lone_colon);
        let (path, dotted) =
            colon.map_or((None, symbol), |at| (Some(plain_path(&symbol[..at])), &symbol[at + 1..]));
        let dotted = dotted.split('(').next().unwrap_or_default();
        // Keywords such as `def` may come first.
        let dotted = dotted.split_whitespace().last().unwrap_or_default().trim_matches(['`', '@']);
        let parts = dotted.split(['.', ':', '\\', '/']).flat_map(|part| part.split("->"));
        // `Store#find` is Ruby's and Java's spelling; `#find` alone is a private name in
        // JavaScript.
        let parts = parts.flat_map(|part| match part.split_once('#') {
            Some((owner, member)) if !owner.is_empty() => [owner, member],
            _ => [part, ""],
        });
        let mut qualifiers: Vec<_> = parts
            .filter(|part| !matches!(*part, "" | "self" | "this" | "$this" | "crate"))
            .collect();
        let name = qualifiers
            .pop()
            .ok_or_else(|| format!("`{symbol}` names no symbol. Write it as `Store.find`."))?;
        Ok(Self { name: name.into(), qualifiers, path })
    }

    fn accepts(&self, path: &str, definition: &Definition) -> bool {
        let is_in = |given: &String| {
            path.strip_suffix(given).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        // The qualifiers may go on into the module's path, and skip parts of it that a package
        // re-exports.
        let mut outward =
            definition.qualified_name.rsplit('.').skip(1).chain(path.rsplit(['/', '.']).skip(1));
        self.path.as_ref().is_none_or(is_in)
            && self.qualifiers.iter().rev().all(|qualifier| outward.any(|part| part == *qualifier))
    }
}

impl Browser {
    /// In path order, the project's own code before what a scan leaves out.
    pub(crate) fn definitions_named(&self, name: Name) -> Vec<Defined<'_>> {
        self.definitions_among(self.outlines_with(name), name)
    }

    /// Likewise, less those in tests and copied libraries.
    pub(crate) fn product_definitions_named(&self, name: Name) -> Vec<Defined<'_>> {
        self.definitions_among(self.product_outlines_with(name), name)
    }

    fn definitions_among<'a>(
        &self,
        outlines: Vec<(FileId, &'a Outline)>,
        name: Name,
    ) -> Vec<Defined<'a>> {
        let mut found = Vec::new();
        for (file, outline) in outlines {
            found.extend(
                outline.definitions_of(name).map(|definition| Defined { file, definition }),
            );
        }
        found.sort_by_key(|defined| self.snapshot()[defined.file].left_out);
        found
    }

    pub(crate) fn look_up(&self, query: &Query) -> Vec<Defined<'_>> {
        let mut found = self.definitions_named(query.name);
        found.retain(|defined| query.accepts(&self.snapshot()[defined.file].path, defined));
        // A name that is given in full means that definition, so every choice that is offered can
        // be picked.
        let full_name = [&query.qualifiers[..], &[query.name.as_str()]].concat().join(".");
        prefer(&mut found, |defined| {
            query.path.as_ref() == Some(&self.snapshot()[defined.file].path)
        });
        prefer(&mut found, |defined| query.path.is_some() && defined.qualified_name == full_name);
        prefer(&mut found, |defined| defined.kind != Kind::Constructor);
        found
    }

    /// What to say of a symbol that has no definition.
    pub(crate) fn not_defined(&self, symbol: &str, query: &Query) -> String {
        let namesakes = self.definitions_named(query.name);
        let advice = if namesakes.is_empty() {
            let definitions =
                self.outlines().into_iter().flat_map(|(_, outline)| &outline.definitions);
            let names: FxHashSet<Name> = definitions.map(|it| it.name).collect();
            suggest::among(&query.name, names.iter().map(Name::as_str))
        } else {
            let handles: Vec<_> = namesakes.iter().map(|&defined| self.handle(defined)).collect();
            suggest::sentence(handles.iter().map(String::as_str))
        };
        format!("The project defines no `{symbol}`.{advice} search_code finds any text.")
    }

    /// The symbol that names exactly this definition and its overloads.
    fn handle(&self, defined: Defined) -> String {
        format!("{}:{}", self.snapshot()[defined.file].path, defined.qualified_name)
    }

    pub(crate) fn describe(&self, defined: Defined) -> TextBlock {
        let (first, last) = self.lines_of(defined);
        let lines =
            if first == last { format!("line {first}") } else { format!("lines {first}-{last}") };
        let block =
            TextBlock::default().words(format_args!("{} {}", defined.kind, self.handle(defined)));
        block.position(format_args!(" ({lines})")).end()
    }

    pub(crate) fn lines_of(&self, defined: Defined) -> (u32, u32) {
        let file = &self.snapshot()[defined.file];
        let length = file.slice(defined.span).trim_end().len().max(1) as u32;
        (file.line_of(defined.span.start), file.line_of(defined.span.start + length - 1))
    }
}

/// Keeps only the items that pass, if any does.
pub fn prefer<T>(items: &mut Vec<T>, is_preferred: impl Fn(&T) -> bool) {
    if items.iter().any(&is_preferred) {
        items.retain(is_preferred);
    }
}

pub fn read_definition(
    browser: &Browser,
    arguments: Arguments,
    page: &mut Page,
) -> Result<(), String> {
    let symbol = arguments.text("symbol");
    let query = Query::parse(symbol)?;
    let mut found = browser.look_up(&query);
    // What stands before a name at its call may be an alias, a variable or a package's own name.
    let is_by_last_name = found.is_empty();
    if is_by_last_name {
        found = browser.look_up(&Query { name: query.name, qualifiers: Vec::new(), path: None });
    }
    let Some(&first) = found.first() else { return Err(browser.not_defined(symbol, &query)) };
    if is_by_last_name {
        page.line(format_args!("`{symbol}` matches by its last name alone."));
    }
    if found
        .iter()
        .any(|other| other.file != first.file || other.qualified_name != first.qualified_name)
    {
        page.line(format_args!(
            "`{symbol}` has {}. Ask again for one:",
            counted(found.len(), "definition")
        ));
        page.list(&found, arguments.offset(), usize::MAX, |&defined, _| browser.describe(defined));
        return Ok(());
    }
    let file = browser.view(first.file);
    let offset = arguments.offset().min(found.len() - 1);
    for (index, &overload) in found.iter().enumerate().skip(offset) {
        let (first_line, last_line) = browser.lines_of(overload);
        // The factor allows for line numbers.
        if index > offset && overload.span.range().len() * 3 / 2 + 200 > page.room() {
            page.line(format_args!("[{} more of this name: offset={index}.]", found.len() - index));
            break;
        }
        page.write(browser.describe(overload));
        source::write_lines(
            browser,
            first.file,
            file.line_span(first_line).start as usize,
            last_line,
            page,
        );
    }
    Ok(())
}
