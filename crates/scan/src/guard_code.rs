//! Hashes the project's code behind a guard: the functions and constants that it names, and all
//! that those name.
//!
//! Names are resolved by their look, since a plain scan keeps no map of the code. To take in too
//! much reopens a finding needlessly, and to take in too little hides one. What is hashed is masked
//! text, so that it gives no secret away and does not change when the IR does.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use lurcher_base::{FileId, Language, Name, Site, SourceFile, Span};
use lurcher_findings::{normalise, short_hash};
use lurcher_ir::{
    Binding, CallStyle, Expr, ExprKind, Function, FunctionKind, Import, Module, Node, walk,
};
use lurcher_secrets::Mask;

use crate::Parsed;
use crate::exposure::{find_variables, is_checking};

/// Enough of a condition to know it by.
const CONDITION_NAME: usize = 40;

/// A name as some file uses it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Mention {
    file: FileId,
    name: Name,
    form: Form,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Form {
    Bare,
    /// After a dot. Holds what is before it, if that is a bare name.
    Member(Option<Name>),
    /// A route's guard, which may be a whole class.
    Guard,
    /// No name, but the start of a condition that is too long to compare. Holds the hash of it all.
    Condition(String),
}

/// The text of a function, a class or a constant's value.
type Definition = Site;

struct Summary {
    hash: String,
    /// What its names resolve to.
    uses: Vec<Definition>,
}

pub(crate) struct GuardCode<'a> {
    parsed: &'a Parsed,
    mask: &'a Mask,
    /// Each with whether it is a class.
    definitions: OnceLock<HashMap<Name, Vec<(Definition, bool)>>>,
    masked: Vec<OnceLock<String>>,
    /// By file.
    import_names: Vec<OnceLock<&'a str>>,
    summaries: Mutex<HashMap<Definition, Arc<Summary>>>,
}

impl Mention {
    pub fn of_guard(file: FileId, name: &str) -> Self {
        Self { file, name: name.rsplit('.').next().unwrap_or_default().into(), form: Form::Guard }
    }

    pub fn of_long_condition(file: FileId, shape: &str) -> Option<Self> {
        let (compared, whole) = (normalise(shape), squeezed(shape));
        let name = || compared.chars().take(CONDITION_NAME).collect::<String>().into();
        let is_cut = normalise(&format!("{shape}.")) == compared;
        is_cut.then(|| Self { file, name: name(), form: Form::Condition(short_hash(&whole)) })
    }
}

pub(crate) fn mentions_in(expr: &Expr, file: FileId) -> Vec<Mention> {
    let mut mentions = Vec::new();
    find_mentions(Node::Expr(expr), file, &mut mentions);
    mentions
}

fn find_mentions(node: Node, file: FileId, mentions: &mut Vec<Mention>) {
    match node {
        Node::Expr(Expr { kind: ExprKind::Free(name, _), .. }) => {
            mentions.push(Mention { file, name: *name, form: Form::Bare });
        }
        Node::Expr(Expr { kind: ExprKind::Field(base, name), .. }) => {
            let owner = if let ExprKind::Free(owner, _) = base.kind { Some(owner) } else { None };
            mentions.push(Mention { file, name: *name, form: Form::Member(owner) });
            if owner.is_none() {
                find_mentions(Node::Expr(base), file, mentions);
            }
        }
        _ => node.each_child(&mut |child| find_mentions(child, file, mentions)),
    }
}

impl<'a> GuardCode<'a> {
    pub fn new(parsed: &'a Parsed, mask: &'a Mask) -> Self {
        let masked = parsed.modules.iter().map(|_| OnceLock::new()).collect();
        let import_names = parsed.modules.iter().map(|_| OnceLock::new()).collect();
        Self {
            parsed,
            mask,
            definitions: OnceLock::new(),
            masked,
            import_names,
            summaries: Mutex::default(),
        }
    }

    /// By name. The functions that hold `ends` are the flaw's own, whose edits are followed as
    /// such.
    pub fn hashes(&self, mentions: Vec<Mention>, ends: &[Site]) -> BTreeMap<String, String> {
        let mut parts: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for mention in BTreeSet::from_iter(mentions) {
            let hashes = parts.entry(mention.name.to_string()).or_default();
            if let Form::Condition(hash) = mention.form {
                hashes.insert(hash);
                continue;
            }
            let (mut waiting, mut met) = (self.resolve(&mention), BTreeSet::new());
            while let Some(definition) = waiting.pop() {
                if !ends.iter().any(|end| definition.contains(*end)) && met.insert(definition) {
                    let summary = self.summary(definition);
                    hashes.insert(summary.hash.clone());
                    waiting.extend(&summary.uses);
                }
            }
        }
        parts.retain(|_, hashes| !hashes.is_empty());
        parts
            .into_iter()
            .map(|(name, hashes)| (name, short_hash(&String::from_iter(hashes))))
            .collect()
    }

    /// Those of the name in its own file, or else in the files around and imported by it. One that
    /// is farther off, as behind a re-export or an interface, counts if it is the only one or is
    /// named like a check.
    fn resolve(&self, mention: &Mention) -> Vec<Definition> {
        let (snapshot, Some(module)) = (self.parsed.snapshot(), self.module(mention.file)) else {
            return Vec::new();
        };
        let is_member = matches!(mention.form, Form::Member(_));
        let import = module
            .imports
            .iter()
            .find(|it| !is_member && it.binding == Binding::Name(mention.name));
        let name =
            import.and_then(|it| it.member).filter(|it| *it != "default").unwrap_or(mention.name);
        let all = self.definitions.get_or_init(|| self.index()).get(&name).into_iter().flatten();
        let all: Vec<Definition> =
            all.filter(|it| !it.1 || mention.form == Form::Guard).map(|it| it.0).collect();
        let shares_names = matches!(
            module.language,
            Language::Go
                | Language::Java
                | Language::Kotlin
                | Language::Php
                | Language::CSharp
                | Language::Ruby
        );
        let imported: Vec<&str> = match all.is_empty() {
            true => Vec::new(),
            false => module.imports.iter().flat_map(names_imported).collect(),
        };
        let is_own = |it: &Definition| !is_member && it.file == mention.file;
        let is_near = |it: &Definition| {
            it.file == mention.file
                || shares_names && snapshot[it.file].folder() == snapshot[mention.file].folder()
                || imported.iter().any(|named| ends_in(named, self.import_name(it.file)))
        };
        let is_likely = |_: &Definition| {
            all.len() == 1 && (import.is_some() || !self.is_value(all[0])) || is_checking(&name)
        };
        let tests: [&dyn Fn(&Definition) -> bool; 3] = [&is_own, &is_near, &is_likely];
        let found = tests
            .into_iter()
            .map(|test| Vec::from_iter(all.iter().copied().filter(test)))
            .find(|it| !it.is_empty());
        found.unwrap_or_else(|| match mention.form {
            // A library's method, such as that of a pattern or a schema, does what its receiver
            // says.
            Form::Member(Some(owner)) => {
                self.resolve(&Mention { name: owner, form: Form::Bare, ..*mention })
            }
            _ => import
                .filter(|it| it.member.is_none_or(|it| it == "default"))
                .map_or(Vec::new(), |it| self.files_of(it)),
        })
    }

    /// What is imported with no name of its own is its whole file.
    fn files_of(&self, import: &Import) -> Vec<Definition> {
        let files = self.parsed.snapshot().iter().filter(|_| import.module.starts_with('.'));
        let named: Vec<_> = names_imported(import).collect();
        let files = files.filter(|(id, _)| {
            self.module(*id).is_some() && named.iter().any(|it| ends_in(it, self.import_name(*id)))
        });
        files.map(|(file, source)| Site { file, span: Span::new(0, source.text.len()) }).collect()
    }

    /// The name by which an import means a file: its own, or that of the package that it stands for.
    fn import_name(&self, id: FileId) -> &'a str {
        self.import_names[id.index()].get_or_init(|| {
            let file = &self.parsed.snapshot()[id];
            let stem = file.name().rsplit_once('.').map_or(file.name(), |(stem, _)| stem);
            match matches!(stem, "index" | "__init__") || file.language == Some(Language::Go) {
                true => file.folder().rsplit('/').next().unwrap_or_default(),
                false => stem,
            }
        })
    }

    fn module(&self, file: FileId) -> Option<&'a Module> {
        self.parsed.modules[file.index()].as_deref()
    }

    fn is_value(&self, definition: Definition) -> bool {
        self.module(definition.file)
            .is_some_and(|it| it.functions.iter().all(|it| it.span != definition.span))
    }

    fn index(&self) -> HashMap<Name, Vec<(Definition, bool)>> {
        let mut index: HashMap<Name, Vec<_>> = HashMap::new();
        for (file, _) in self.parsed.snapshot().iter() {
            let Some(module) = self.module(file) else { continue };
            let mut add = |name, span, is_class| {
                index.entry(name).or_default().push((Site { file, span }, is_class))
            };
            module.classes.iter().for_each(|class| add(class.name, class.span, true));
            for function in module.functions.iter().filter(|function| !function.is_abstract) {
                match function.kind {
                    FunctionKind::Initializer => {
                        constants(function).for_each(|(name, it)| add(name, it.span, false))
                    }
                    _ => add(function.name, function.span, false),
                }
            }
        }
        index
    }

    fn summary(&self, definition: Definition) -> Arc<Summary> {
        let summaries = || self.summaries.lock().unwrap_or_else(PoisonError::into_inner);
        let known = summaries().get(&definition).cloned();
        known.unwrap_or_else(|| {
            let summary = Arc::new(self.summarise(definition));
            summaries().insert(definition, summary.clone());
            summary
        })
    }

    fn summarise(&self, Site { file, span }: Definition) -> Summary {
        let (source, module) =
            (&self.parsed.snapshot()[file], self.module(file).expect("it defines something"));
        let (mut mentions, mut locals, mut prose, mut uses) =
            (Vec::new(), Vec::new(), module.comments.clone(), Vec::new());
        let mut read = |node: Node| {
            find_mentions(node, file, &mut mentions);
            find_variables(node, &mut locals);
        };
        let (mut parameters, is_value) = (Vec::new(), self.is_value(Site { file, span }));
        for function in &module.functions {
            if span.contains(function.span) {
                function.body.iter().for_each(|stmt| read(Node::Stmt(stmt)));
                function
                    .parameters
                    .iter()
                    .flat_map(|it| &it.default)
                    .for_each(|it| read(Node::Expr(it)));
                parameters.extend(parameter_names(function, source));
                prose.extend(docstring(function, source));
            } else if is_value && function.kind == FunctionKind::Initializer {
                for (_, value) in constants(function).filter(|(_, value)| span.contains(value.span))
                {
                    read(Node::Expr(value));
                    if let ExprKind::Import(import) = value.kind {
                        uses.extend(self.files_of(&module.imports[import.index()]));
                    }
                }
            }
        }
        uses.extend(BTreeSet::from_iter(mentions).iter().flat_map(|mention| self.resolve(mention)));
        locals.extend(parameters);
        let masked = self.masked[file.index()].get_or_init(|| self.mask.file(source).into_owned());
        Summary { hash: short_hash(&essence(masked, span, locals, prose)), uses }
    }
}

/// What an initialiser assigns to names, less functions and classes, which are definitions by
/// themselves.
fn constants(initialiser: &Function) -> impl Iterator<Item = (Name, &Expr)> {
    let mut found = Vec::new();
    walk(&initialiser.body, &mut |node| {
        if let Node::Expr(Expr { kind: ExprKind::Assign(pair), .. }) = node
            && let ExprKind::Free(name, _) | ExprKind::Field(_, name) = pair[0].kind
            && !is_definition(&pair[1])
        {
            found.push((name, &pair[1]));
        }
    });
    found.into_iter()
}

fn is_definition(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Closure(_) | ExprKind::Class(_) => true,
        ExprKind::Call(call) => call.style == CallStyle::Decorator,
        _ => false,
    }
}

fn parameter_names(function: &Function, source: &SourceFile) -> impl Iterator<Item = Span> {
    function.parameters.iter().filter_map(|parameter| {
        let (name, text) =
            (function.variables[parameter.var.index()].name.as_str(), source.slice(parameter.span));
        let word =
            text.split(|it| !is_part_of_name(it)).find(|word| *word == name && !name.is_empty())?;
        let start = parameter.span.start as usize + (word.as_ptr().addr() - text.as_ptr().addr());
        Some(Span::new(start, start + name.len()))
    })
}

/// Python's, which the IR leaves out. It is a string that opens the line after a header's colon.
fn docstring(function: &Function, source: &SourceFile) -> Option<Span> {
    let start = function.parameters.last().map_or(function.name_span, |last| last.span).end;
    let rest = source.slice(Span { start, end: function.span.end });
    let header: usize = rest
        .split_inclusive('\n')
        .take_while(|line| !line.trim_end().ends_with(':'))
        .map(str::len)
        .sum();
    let body = rest[header..]
        .split_once('\n')
        .filter(|_| source.language == Some(Language::Python))?
        .1
        .trim_start();
    let quotes = ["\"\"\"", "'''"].into_iter().find(|quotes| body.starts_with(quotes))?;
    let start = function.span.end as usize - body.len();
    Some(Span::new(start, start + body[quotes.len()..].find(quotes)? + 2 * quotes.len()))
}

/// The texts in an import that may end in a file's name.
fn names_imported(import: &Import) -> impl Iterator<Item = &str> {
    let module: &str = &import.module;
    let without_extension = module.rsplit_once('.').filter(|_| module.contains('/'));
    [Some(module), without_extension.map(|it| it.0), import.member.map(|it| it.as_str())]
        .into_iter()
        .flatten()
}

fn ends_in(path: &str, name: &str) -> bool {
    !name.is_empty()
        && path.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with(['/', '.']))
}

/// A span's text with no prose and no layout, and a number for each local name.
fn essence(text: &str, span: Span, locals: Vec<Span>, prose: Vec<Span>) -> String {
    let slice = |span: Span| text.get(span.range()).unwrap_or_default();
    // A temporary has the span of all that it holds.
    let locals = locals
        .into_iter()
        .filter(|it| !slice(*it).is_empty() && slice(*it).chars().all(is_part_of_name));
    let cuts = locals.map(|it| (it, true)).chain(prose.into_iter().map(|it| (it, false)));
    let (mut essence, mut start, mut numbers) = (String::new(), span.start, HashMap::new());
    for (cut, is_local) in BTreeSet::from_iter(cuts.filter(|(it, _)| span.contains(*it))) {
        if cut.start < start {
            continue;
        }
        essence += slice(Span { start, end: cut.start });
        if is_local {
            let next = numbers.len();
            essence += &format!("#{}", numbers.entry(slice(cut)).or_insert(next));
        }
        start = cut.end;
    }
    squeezed(&(essence + slice(Span { start, end: span.end })))
}

/// Code less the layout that a formatter may change. A quoted space stays, since it may be what a
/// check refuses.
fn squeezed(code: &str) -> String {
    let (mut kept, mut quote) = (String::new(), None);
    for character in code.chars() {
        match character {
            '\n' => quote = None,
            '"' | '\'' if quote.is_none_or(|open| open == character) => {
                quote = quote.xor(Some(character));
                kept.push('"');
            }
            _ if quote.is_some() => kept.push(character),
            ')' | ']' | '}' if kept.ends_with(',') => {
                kept.replace_range(kept.len() - 1.., character.encode_utf8(&mut [0; 4]))
            }
            _ if character.is_whitespace() || character == ';' => {}
            _ => kept.push(character),
        }
    }
    kept.replace('\r', "")
}

fn is_part_of_name(character: char) -> bool {
    character.is_alphanumeric() || "_$".contains(character)
}
