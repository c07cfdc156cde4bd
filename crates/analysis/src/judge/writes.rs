//! The input that requests write to tables, which is what makes stored data dangerous.

use lurcher_base::{Name, Reach, Site};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Judge;
use super::access::{Served, Tables, table_key};
use crate::interpret::{Access, Event};
use crate::spec::{AccessMode, Harm, Presumes, RuleId, Word};
use crate::value::{Label, LabelKind, Trait};
use lurcher_base::StepKind;

/// A shorter name is part of too many others to say which table is meant.
const SHORTEST_STEM: usize = 4;

/// Input that is written to a table.
pub struct Write<'a> {
    /// Nothing if the function that writes it is not seen to be part of a route.
    pub served: Option<&'a Served<'a>>,
    pub access: &'a Access,
    pub label: &'a Label,
    /// Nothing if the request says which columns it fills. As `table_key` spells it.
    column: Option<Name>,
    is_by_administrator: bool,
}

pub struct Writes<'a> {
    judge: &'a Judge<'a>,
    tables: &'a Tables<'a>,
    by_table: FxHashMap<Name, Vec<Write<'a>>>,
    /// The tables that any code is seen to write, with input or without.
    written: FxHashSet<Name>,
    /// Those that any code reads or writes.
    used: FxHashSet<Name>,
}

/// Whether a name such as `PostView` or `parentPost` may stand for a table.
fn resembles(name: Name, table: Name) -> bool {
    let is_part = |part: &str, whole: &str| {
        part.len() >= SHORTEST_STEM && (whole.ends_with(part) || whole.starts_with(part))
    };
    name == table
        || is_part(&table, &name)
        || name.len() >= SHORTEST_STEM && table.ends_with(&*name)
}

/// The one column that a query selects, for data that is read from its row by position.
fn lone_column(read: &Label, events: &[Event]) -> Option<Name> {
    let access =
        events.iter().filter_map(Event::access).find(|it| it.record == read.source().id)?;
    match access.columns[..] {
        [only] if read.name.is_empty() && !access.selects_all => Some(only),
        _ => None,
    }
}

impl<'a> Writes<'a> {
    pub fn new(judge: &'a Judge, routes: &'a [Served<'a>], tables: &'a Tables<'a>) -> Self {
        let accesses = judge.events().filter_map(|(_, event)| event.access());
        let spelt: FxHashSet<Name> =
            accesses.map(|it| it.table).filter(|it| !it.is_empty()).collect();
        let (used, (by_table, written)) =
            (spelt.iter().map(|it| table_key(it)).collect(), Default::default());
        let mut writes = Self { judge, tables, by_table, written, used };
        let of_routes = routes.iter().map(|served| (Some(served), served.own_events));
        let others = judge.results.iter().filter(|it| it.route.is_none());
        for (served, events) in of_routes.chain(others.map(|it| (None, &it.events[..]))) {
            let accesses = events.iter().filter_map(Event::access);
            for access in accesses.filter(|it| it.mode != AccessMode::Read && !it.table.is_empty())
            {
                writes.add(served, access);
            }
        }
        writes
    }

    fn add(&mut self, served: Option<&'a Served<'a>>, access: &'a Access) {
        let table = table_key(&access.table);
        self.written.insert(table);
        let is_text = |it: &Label| it.is_as_given() && !it.traits.has(Trait::Scalar);
        let inputs =
            access.values.iter().filter(|it| it.1.kind == LabelKind::Input && is_text(&it.1));
        for (column, label) in inputs {
            let name = if column.is_empty() { label.name } else { *column };
            let is_whole = matches!(name.as_str(), "" | "*")
                && (label.traits.has(Trait::Structured) || access.model.is_some());
            self.by_table.entry(table).or_default().push(Write {
                served,
                access,
                label,
                column: (!is_whole).then(|| table_key(&name)),
                is_by_administrator: served.is_some_and(|it| it.is_for_administrators),
            });
        }
    }

    /// The write that best explains why stored data breaks a rule.
    pub fn behind(&self, read: &Label, rule: RuleId) -> Option<&Write<'a>> {
        // Ids are numbers or are made by the server, whatever a request calls its own.
        if self.judge.suggests(Word::Key, &read.name) {
            return None;
        }
        let (table, column, keys) = (table_key(&read.origin), table_key(&read.name), read.keys());
        // An attribute is cast to its column's type, whatever the database lets in.
        let is_cast = self.judge.program.has_code(read.source().site.file)
            && self.judge.program.semantics(read.source().site.file).members
                == crate::semantics::Members::Methods;
        if is_cast && self.tables.is_scalar(table, read.name) {
            return None;
        }
        let is_presumed = read.traits.has(Trait::Presumed);
        let is_any = !is_presumed && matches!(read.name.as_str(), "" | "*");
        let may_be_text = !self.judge.suggests(Word::Measure, &read.name);
        let of_table = || self.by_table.get(&table).into_iter().flatten();
        // A model's relations lead to other tables, which a write of the whole model does not fill.
        let may_be_filled = may_be_text && (keys.len() <= 1 || self.tables.model(table).is_none());
        let own =
            of_table().filter(|it| is_any || it.column.map_or(may_be_filled, |it| it == column));
        self.best(own, read, rule).or_else(|| {
            // What is read from a column that holds a document is a part of that column.
            let outer = keys.first().map(|key| table_key(key));
            let outer = outer.filter(|it| !is_presumed && !self.written.contains(it));
            let documents = of_table().filter(|it| outer.is_some() && it.column == outer);
            let holder = keys.len().checked_sub(2).map(|at| table_key(&keys[at]));
            let elsewhere = self.in_likely_tables(read, holder, rule).filter(|_| may_be_text);
            self.best(documents.chain(elsewhere), read, rule)
        })
    }

    /// Whether a column is one that people fill with plain text, in a way that is not seen: by a
    /// framework's generic view, a socket or an import.
    pub fn is_authored(&self, read: &Label, events: &[Event], rule: RuleId) -> bool {
        let traits = self.judge.program.specs.traits(rule);
        let name = lone_column(read, events).unwrap_or(read.name);
        let is_guessed = read.traits.has(Trait::Presumed) && traits.presumes != Presumes::Column;
        if !traits.authored
            || is_guessed
            || !self.judge.suggests(Word::Authored, &name)
            || self.may_be_escaped(read)
        {
            return false;
        }
        let (column, keys) = (table_key(&name), read.keys());
        let holder = keys.len().checked_sub(2).map(|at| keys[at]);
        let names: Vec<_> =
            holder.into_iter().chain([read.origin]).map(|it| table_key(&it)).collect();
        let is_meant = |table: &&Name| names.iter().any(|&name| resembles(name, **table));
        let mut meant = self.used.iter().filter(is_meant).peekable();
        let fills_it = |write: &Write| match write.column {
            Some(own) => own == column,
            None => {
                !read.traits.has(Trait::Presumed)
                    || self.tables.has_column(table_key(&write.access.table), column)
            }
        };
        meant.peek().is_some()
            && !meant.flat_map(|table| self.by_table.get(table)).flatten().any(fills_it)
    }

    /// Whether it was handed to a function that is named like an escaper, to no effect that is seen.
    fn may_be_escaped(&self, read: &Label) -> bool {
        let calls = read.trail.steps().filter(|step| step.kind == StepKind::Call);
        calls
            .filter_map(|step| self.judge.callee_at(step.site))
            .any(|name| self.judge.suggests(Word::Cleaning, &name))
    }

    /// Whether a write fills the one column in which a table of settings keeps them all. Which
    /// setting it changes is then not known.
    pub fn is_of_any_setting(&self, write: &Write) -> bool {
        let holds_any = |column: Name| {
            matches!(&*column, "value" | "val" | "content" | "data") || column.ends_with("value")
        };
        self.judge.suggests(Word::Settings, &table_key(&write.access.table))
            && write.column.is_none_or(holds_any)
    }

    /// The writes to a column of the read's name, in tables that it may come from though it does
    /// not name them.
    fn in_likely_tables(
        &self,
        read: &Label,
        holder: Option<Name>,
        rule: RuleId,
    ) -> impl Iterator<Item = &Write<'a>> {
        let (own, column) = (table_key(&read.origin), table_key(&read.name));
        let is_placed = self.written.contains(&own) || self.tables.model(own).is_some();
        let names: Vec<Name> = holder.into_iter().chain((!is_placed).then_some(own)).collect();
        // Where types are declared, or a template names its objects, a record would have a name.
        let semantics = self.judge.program.semantics(read.trail.site.file);
        let is_nameless = !read.traits.has(Trait::Presumed)
            || !semantics.checks_types && !semantics.is_template();
        let may_be_any = !is_placed
            && is_nameless
            && self.judge.program.specs.traits(rule).presumes == Presumes::Column
            && !self.judge.suggests(Word::Transient, &read.name);
        let surroundings = may_be_any.then(|| self.surroundings(read.trail.site));
        let tables = self.by_table.iter().filter(move |_| !column.is_empty());
        tables.flat_map(move |(&table, writes)| {
            // With no name to go by, code is taken to show a table that its path or a variable names.
            let is_shown_here = table.len() >= SHORTEST_STEM
                && surroundings.as_ref().is_some_and(|(paths, variables)| {
                    paths.contains(&*table) || variables.contains(&table)
                });
            let fits = is_shown_here || names.iter().any(|&name| resembles(name, table));
            let is_declared = fits && self.tables.has_column(table, column);
            let writes = writes.iter().take(if fits { usize::MAX } else { 0 });
            writes.filter(move |it| it.column.map_or(is_declared, |it| it == column))
        })
    }

    /// The paths of a site's file and its importers, and the variables of the functions around it,
    /// spelt as tables are compared.
    fn surroundings(&self, site: Site) -> (String, Vec<Name>) {
        let program = self.judge.program;
        let files = self.judge.with_importers(site.file);
        let paths: Vec<&str> = files.map(|file| &*program.snapshot()[file].path).collect();
        let functions = program.module(site.file).functions.iter().skip(1);
        let variables =
            functions.filter(|it| it.span.contains(site.span)).flat_map(|it| &it.variables);
        (
            paths.join(" ").to_lowercase().replace(['_', '-'], ""),
            variables.map(|it| table_key(&it.name)).collect(),
        )
    }

    fn best<'w>(
        &self,
        writes: impl Iterator<Item = &'w Write<'a>>,
        read: &Label,
        rule: RuleId,
    ) -> Option<&'w Write<'a>> {
        let (program, traits) = (self.judge.program, self.judge.program.specs.traits(rule));
        // A browser's code is often a package of its own.
        let is_anywhere = read.traits.has(Trait::Presumed) && traits.presumes == Presumes::Column;
        let fits = |write: &&Write| {
            let proof = write.access.facts.proof_of(write.label);
            program.specs.harm(rule, proof, read) == Harm::Full
                && (is_anywhere
                    || program.share_service(write.access.site.file, read.source().site.file))
                && !self.is_trusted(write)
        };
        writes.filter(fits).min_by_key(|it| {
            let route = it.served.map(Served::label);
            (it.column.is_none(), route.is_none(), program.order.site(it.access.site), route)
        })
    }

    /// What only an administrator writes is trusted, unless each tenant has its own rows, and so its
    /// own administrators.
    fn is_trusted(&self, write: &Write) -> bool {
        let is_of_tenant = |column: &Name| self.judge.suggests(Word::Tenant, column);
        write.is_by_administrator && !write.access.columns.iter().any(is_of_tenant)
            || write.served.is_some_and(|it| it.reach() == Reach::Operator)
    }
}
