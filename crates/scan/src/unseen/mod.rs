//! Finds the entry points that a project seems to have and its route table lacks.
//!
//! ```text
//! each file's signs ─► less those with a route ─┐
//! contracts that a part serves ─────────────────┴─► Unseen ─► gaps, and incomplete services
//! ```
//!
//! Invariant: all that is unseen is a gap, but only a service can make a scan incomplete, and only
//! on firm evidence.

mod contracts;
mod parts;
mod report;
mod servers;
mod services;
mod signs;
mod table;

use std::collections::HashSet;
use std::sync::OnceLock;

use lurcher_base::{FileId, Language, LeftOut, Name, Route, Site, Snapshot, SourceFile, Span};
use lurcher_ir::Module;
use lurcher_workspace::PerFile;
use rayon::prelude::*;

use crate::Parsed;
use parts::Parts;
pub(crate) use report::{UnseenCode, account};
use servers::{Ecosystem, Framework, SERVERS, is_among};
use signs::{Handler, Signs, Target};
use table::Table;

/// Each file's signs, which the next scan need not look for again.
#[derive(Clone, Default)]
pub(crate) struct KnownSigns {
    of_imports: PerFile<Signs>,
    /// With the frameworks that its part had then.
    of_code: PerFile<(Vec<&'static Framework>, Signs)>,
    /// The first handler of a file that is left out, and their number.
    of_left_out: PerFile<Option<(Span, usize)>>,
}

/// Evidence of entry points with no route.
struct Unseen {
    cause: Cause,
    /// The first place to look.
    site: Site,
    count: usize,
    /// The files that handle them.
    code: Vec<FileId>,
}

#[derive(Clone, PartialEq)]
enum Cause {
    /// With no framework, only the shape of the code speaks for them.
    Handlers(Option<&'static Framework>),
    /// A server is started, and not even its handlers can be told.
    Server(Option<&'static Framework>),
    /// Only a manifest names the framework.
    Dependency(&'static Framework),
    Contract {
        declared: usize,
        example: String,
    },
    /// The file looks like a test or like generated code, and nothing imports it.
    LeftOut,
}

/// What all the steps read. Its vectors are indexed by `FileId`.
struct Survey<'a> {
    parsed: &'a Parsed,
    snapshot: &'a Snapshot,
    routes: &'a [Route],
    parts: Parts<'a>,
    signs: Vec<Signs>,
    /// The line of each route's handler with its path, in order. The methods of one path and
    /// handler count once.
    route_lines: Vec<Vec<(u32, &'a str)>>,
    /// One for each part, and last one for the whole project.
    tables: Vec<OnceLock<Table<'a>>>,
}

impl<'a> Survey<'a> {
    fn take(parsed: &'a Parsed, routes: &'a [Route], has_proto: bool) -> Self {
        let snapshot: &Snapshot = parsed.snapshot();
        let ecosystem_of = |index: usize| {
            let (file, module) = (&snapshot.files()[index], parsed.modules[index].as_deref()?);
            let is_own = matches!(file.left_out, None | Some(LeftOut::Generated));
            Some((module, SERVERS.ecosystem(file.language).filter(|_| is_own)?))
        };
        let count = snapshot.files().len();
        let known = &parsed.signs;
        let of_imports = |index: usize| {
            let Some((module, ecosystem)) = ecosystem_of(index) else { return Signs::default() };
            let find = || Signs::of_imports(module, ecosystem);
            Signs::clone(&known.of_imports.get(&snapshot.files()[index], find))
        };
        let mut signs: Vec<Signs> = (0..count).into_par_iter().map(of_imports).collect();
        let copies = framework_copies(snapshot);
        let code = snapshot
            .iter()
            .filter(|(_, file)| !copies.iter().any(|folder| file.path.starts_with(folder)));
        let code: Vec<_> =
            code.filter_map(|(id, _)| Some((id, ecosystem_of(id.index())?.1))).collect();
        let parts = Parts::new(snapshot, &code);

        let in_use = |ecosystem: &'static Ecosystem| -> Vec<&'static Framework> {
            let files = code.iter().filter(|(_, it)| *it == ecosystem);
            let imported: HashSet<_> = files
                .flat_map(|(id, _)| &signs[id.index()].frameworks)
                .map(|it| &it.name)
                .collect();
            let is_used = |it: &&Framework| {
                imported.contains(&it.name) || has_proto && !it.implements.is_empty()
            };
            ecosystem.framework.iter().filter(|it| it.files.is_empty()).filter(is_used).collect()
        };
        let in_use = SERVERS.ecosystems().map(|ecosystem| (ecosystem, in_use(ecosystem)));
        let in_parts = parts.all.iter().map(|part| {
            let used = in_use
                .iter()
                .filter(|(it, _)| *it == part.ecosystem)
                .flat_map(|(_, used)| used)
                .copied();
            // A file that is served by its place need import nothing.
            let by_layout = part.ecosystem.framework.iter().filter(|framework| {
                !framework.files.is_empty()
                    && parts
                        .manifest_words(part)
                        .any(|(_, word)| is_among(word, &framework.imports))
            });
            used.chain(by_layout).collect::<Vec<_>>()
        });
        let in_parts: Vec<_> = in_parts.collect();
        signs.par_iter_mut().enumerate().for_each(|(index, signs)| {
            match (parts.of_file[index], &parsed.modules[index]) {
                (Some(part), Some(module)) => {
                    let (file, frameworks) = (&snapshot.files()[index], &in_parts[part]);
                    let find = || {
                        signs.read_code(file, module, frameworks);
                        (frameworks.clone(), std::mem::take(signs))
                    };
                    let found = known.of_code.get_if(file, |it| it.0 == *frameworks, find);
                    *signs = found.1.clone();
                    // Generated code declares the handlers of a contract that the project may only
                    // call.
                    if file.left_out.is_some() {
                        signs.handlers.clear();
                    }
                }
                _ => *signs = Signs::default(),
            }
        });

        let mut route_lines = vec![Vec::new(); count];
        for route in routes {
            snapshot
                .find(&route.file)
                .into_iter()
                .for_each(|file| route_lines[file.index()].push((route.line, &*route.path)));
        }
        for lines in &mut route_lines {
            lines.sort_unstable();
            lines.dedup();
        }
        let tables = (0..=parts.all.len()).map(|_| OnceLock::new()).collect();
        Self { parsed, snapshot, routes, parts, signs, route_lines, tables }
    }

    fn module(&self, file: FileId) -> &'a Module {
        self.parsed.modules[file.index()].as_deref().expect("only files with code belong to a part")
    }

    fn part_of(&self, file: FileId) -> Option<usize> {
        self.parts.of_file[file.index()]
    }

    /// The routes of a file's part.
    fn table_of(&self, file: FileId) -> &Table<'a> {
        let Some(part) = self.part_of(file) else { return self.whole_table() };
        let is_in_part = |route: &&Route| {
            self.snapshot.find(&route.file).is_some_and(|it| self.part_of(it) == Some(part))
        };
        self.tables[part].get_or_init(|| Table::new(self.routes.iter().filter(is_in_part)))
    }

    fn whole_table(&self) -> &Table<'a> {
        self.tables[self.parts.all.len()].get_or_init(|| Table::new(self.routes.iter()))
    }

    /// One for each file and framework.
    fn unseen_handlers(&self) -> Vec<Unseen> {
        let function_names = OnceLock::<HashSet<Name>>::new();
        let is_function = |name: &Name| {
            let functions =
                self.parsed.modules.iter().flatten().flat_map(|module| &module.functions);
            function_names
                .get_or_init(|| {
                    functions.filter(|it| !it.parameters.is_empty()).map(|it| it.name).collect()
                })
                .contains(name)
        };
        let is_unseen = |file: FileId, handler: &Handler| {
            !self.holds_route(file, handler)
                && !self.matches_route(file, handler)
                && match &handler.target {
                    Target::Named(names) => {
                        handler.framework.is_some() && handler.path.is_some()
                            || names.iter().any(is_function)
                    }
                    Target::Here(_) | Target::Object => true,
                }
        };
        let mut unseen: Vec<Unseen> = Vec::new();
        for (file, _) in self.snapshot.iter() {
            let (first, signs) = (unseen.len(), &self.signs[file.index()]);
            for handler in signs.handlers.iter().filter(|handler| is_unseen(file, handler)) {
                let cause = Cause::Handlers(signs.framework_of(handler));
                match unseen[first..].iter_mut().find(|it| it.cause == cause) {
                    Some(known) => known.count += 1,
                    None => unseen.push(Unseen {
                        cause,
                        site: Site { file, span: handler.span },
                        count: 1,
                        code: vec![file],
                    }),
                }
            }
        }
        unseen
    }

    /// The servers that have no route, and of which nothing in `known` speaks.
    fn unseen_servers(&self, known: &[Unseen]) -> Vec<Unseen> {
        let mut unseen: Vec<Unseen> = Vec::new();
        for (index, part) in self.parts.all.iter().enumerate() {
            let has_routes = |file: &FileId| !self.route_lines[file.index()].is_empty();
            let has_functions = |file: &FileId| {
                self.module(*file).functions.iter().any(|it| !it.parameters.is_empty())
            };
            let is_told_of = known
                .iter()
                .any(|it| it.code.iter().any(|&file| self.part_of(file) == Some(index)));
            let is_silent = !is_told_of && !part.files.iter().any(has_routes);
            let is_accounted_for = |framework: &'static Framework| {
                let uses_it = |file: &FileId| {
                    let signs = &self.signs[file.index()];
                    signs.handlers.iter().any(|it| signs.framework_of(it) == Some(framework))
                        || signs.frameworks.contains(&framework) && has_routes(file)
                };
                part.files.iter().any(uses_it)
                    || is_told_of && framework.contract.is_some()
                    || self
                        .routes
                        .iter()
                        .any(|it| it.framework.eq_ignore_ascii_case(&framework.name))
            };
            let starts = self
                .written(part)
                .flat_map(|file| self.signs[file.index()].starts.iter().map(move |it| (file, it)));
            let mut starts: Vec<_> = starts.collect();
            // Beside a framework's, a call such as `listen` is part of the same server.
            if starts.iter().any(|(_, start)| start.framework.is_some()) {
                starts.retain(|(_, start)| start.framework.is_some());
            }
            starts.dedup_by_key(|(file, start)| (*file, start.framework));
            starts.retain(|(_, start)| match start.framework.filter(|it| !it.has_spec) {
                Some(framework) => !is_accounted_for(framework),
                None => is_silent && part.files.iter().any(has_functions),
            });
            if starts.is_empty() && is_silent {
                unseen.extend(self.unused_dependency(index));
            }
            unseen.extend(starts.into_iter().map(|(file, start)| Unseen {
                cause: Cause::Server(start.framework),
                site: Site { file, span: start.span },
                count: 1,
                code: vec![file],
            }));
        }
        unseen
    }

    /// A framework may find its handlers through its own configuration, or in a language that is
    /// not analysed.
    fn unused_dependency(&self, index: usize) -> Option<Unseen> {
        let part = &self.parts.all[index];
        // A Go module lists what its dependencies import too.
        let first = *part
            .files
            .first()
            .filter(|&&file| self.snapshot[file].language != Some(Language::Go))?;
        let is_imported = |it| self.signs.iter().any(|signs| signs.frameworks.contains(&it));
        let (manifest, word, framework) =
            self.parts.manifest_words(part).find_map(|(manifest, word)| {
                let mut frameworks = part.ecosystem.framework.iter().filter(|it| {
                    !it.has_spec && !it.is_standard && it.files.is_empty() && it.contract.is_none()
                });
                let name = word.to_lowercase();
                Some((
                    manifest,
                    word,
                    frameworks.find(|it| it.imports.contains(&name) && !is_imported(*it))?,
                ))
            })?;
        let at =
            self.snapshot[manifest].text.find(word).filter(|_| !self.parts.is_published(part))?;
        let site = Site { file: manifest, span: Span::new(at, at) };
        Some(Unseen { cause: Cause::Dependency(framework), site, count: 1, code: vec![first] })
    }

    /// Nothing imports the file where a program starts, so one comment or import could otherwise
    /// hide it.
    fn left_out_servers(&self) -> Vec<Unseen> {
        let files = self.snapshot.files().par_iter().enumerate().filter(|(index, file)| {
            matches!(file.left_out, Some(LeftOut::Test | LeftOut::Generated))
                && self.parsed.modules[*index].is_none()
                && !is_left_out_by_place(file)
        });
        let unseen = files.filter_map(|(index, file)| {
            let found = self.parsed.signs.of_left_out.get(file, || left_out_handlers(file));
            let ((span, count), file) = ((*found)?, FileId(index as u32));
            let site = Site { file, span };
            Some(Unseen { cause: Cause::LeftOut, site, count, code: vec![file] })
        });
        unseen.collect()
    }
}

/// The first, and their number.
fn left_out_handlers(file: &SourceFile) -> Option<(Span, usize)> {
    let ecosystem = SERVERS.ecosystem(file.language)?;
    let frameworks =
        ecosystem.framework.iter().filter(|it| !it.is_standard && it.implements.is_empty());
    frameworks.flat_map(|it| &it.imports).find(|package| file.text.contains(package.as_str()))?;
    let module = crate::survive(|| lurcher_syntax::lower(file))??;
    let mut signs = Signs::of_imports(&module, ecosystem);
    signs.read_code(file, &module, &[]);
    let first = signs.handlers.first().filter(|_| !signs.frameworks.is_empty())?;
    Some((first.span, signs.handlers.len()))
}

/// Its path says what it is, whatever is written in it.
fn is_left_out_by_place(file: &SourceFile) -> bool {
    let name = file.name().to_lowercase();
    parts::lies_aside(file)
        || parts::is_named_aside(file)
        || name.contains("test")
        || file.path.contains("Test/")
}

/// The folders in which a Python project keeps the source of a framework, whose samples are not the
/// project's.
fn framework_copies(snapshot: &Snapshot) -> Vec<&str> {
    let Some(python) = SERVERS.ecosystem(Some(Language::Python)) else { return Vec::new() };
    let packages = snapshot.files().iter().filter_map(|file| file.path.strip_suffix("__init__.py"));
    let is_copy = |folder: &&str| {
        let folder = folder.trim_end_matches('/');
        let (above, name) = folder.split_at(folder.rfind('/').map_or(0, |at| at + 1));
        python
            .framework
            .iter()
            .any(|it| it.imports.iter().any(|package| package.split('.').next() == Some(name)))
            && snapshot.find(&format!("{above}__init__.py")).is_none()
    };
    packages.filter(is_copy).collect()
}
