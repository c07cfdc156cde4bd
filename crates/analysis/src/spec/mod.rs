//! Specs: TOML that says what libraries do, loaded into one index.

mod builtin;
mod harm;
mod operand;
mod own;
mod place;
mod scalars;
mod schema;
mod trie;

pub use builtin::*;
pub use harm::Harm;
use lurcher_base::{Language, Name};
pub use operand::*;
pub use own::{Definition, Excerpt, OwnRules, Watch, definitions};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
pub use scalars::*;
pub use schema::*;
use std::sync::Arc;
use trie::Trie;

use crate::value::Proof;

/// Languages that share libraries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Family {
    Python,
    Jvm,
    JavaScript,
    Go,
    DotNet,
    Php,
    Ruby,
    /// Specs for every language, and templates.
    Common,
}

impl Family {
    pub const ALL: [Family; 8] = [
        Self::Python,
        Self::Jvm,
        Self::JavaScript,
        Self::Go,
        Self::DotNet,
        Self::Php,
        Self::Ruby,
        Self::Common,
    ];

    const NAMES: [(&str, Family); 10] = [
        ("python", Self::Python),
        ("java", Self::Jvm),
        ("kotlin", Self::Jvm),
        ("javascript", Self::JavaScript),
        ("typescript", Self::JavaScript),
        ("go", Self::Go),
        ("csharp", Self::DotNet),
        ("php", Self::Php),
        ("ruby", Self::Ruby),
        ("common", Self::Common),
    ];

    pub fn of(language: Language) -> Self {
        match language {
            Language::Python => Self::Python,
            Language::Java | Language::Kotlin => Self::Jvm,
            Language::JavaScript | Language::TypeScript => Self::JavaScript,
            Language::Go => Self::Go,
            Language::CSharp => Self::DotNet,
            Language::Php => Self::Php,
            Language::Ruby => Self::Ruby,
            _ => Self::Common,
        }
    }

    fn named(name: &str) -> Option<Self> {
        Self::NAMES.into_iter().find(|it| it.0 == name).map(|it| it.1)
    }

    pub fn covers(self, other: Family) -> bool {
        self == other || self == Self::Common
    }
}

#[derive(Clone, PartialEq)]
pub struct SpecFile {
    /// For messages. Its folder, or its `language` key, says what language it is for.
    pub path: String,
    pub text: String,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot load the spec {0}")]
pub struct SpecError(String);

/// One spec file, as the page of supported libraries lists it.
#[derive(Debug)]
pub struct LibraryInfo {
    pub path: String,
    pub name: String,
    pub summary: String,
    pub(crate) family: Family,
    /// The modules or packages whose import shows that a project uses it.
    pub(crate) roots: Vec<String>,
}

pub struct Specs {
    trie: Trie,
    calls: Vec<CallSpec>,
    rules: Vec<RuleTraits>,
    /// Those of later files come first, so that a user's outrank the built-in ones.
    contexts: Vec<Context>,
    words: Arc<Vec<(Word, Pattern)>>,
    pub(crate) implicit: Vec<(Family, Name)>,
    pub(crate) protocols: FxHashMap<Name, Protocol>,
    pub(crate) entries: Vec<(Family, Entry)>,
    pub(crate) controllers: Vec<(Family, Controller)>,
    pub(crate) elements: Vec<(Family, Element)>,
    pub(crate) parameters: Vec<(Family, Parameter)>,
    /// Those that hold in any function.
    pub(crate) sourced_parameters: Vec<(Family, Parameter)>,
    pub(crate) settings: Vec<SettingCheck>,
    pub(crate) absences: Vec<Absence>,
    pub(crate) own: OwnRules,
    pub libraries: Vec<LibraryInfo>,
}

/// What the specs know about one library path.
#[derive(Default)]
pub struct Known<'a> {
    pub calls: CallSpecs<'a>,
    pub builtin: Option<&'a Builtin>,
    pub returns: Option<Name>,
    pub holds: Option<Holds>,
    /// Some pattern names this path or goes through it.
    pub is_named: bool,
    pub has_members: bool,
    pub has_calls: bool,
    /// It is named, or a pattern of a team's own rule names it or goes through it. Such a path is
    /// worth keeping track of, though the rule says nothing of what it does.
    pub is_mentioned: bool,
    pub watch: Option<Box<Watch<'a>>>,
}

impl Known<'_> {
    /// Whether anything says what a call does, as opposed to what type it has.
    pub fn has_behaviour(&self) -> bool {
        self.builtin.is_some() || self.holds.is_some() || self.has_calls
    }
}

impl Specs {
    /// The folders under `specs/` that a language needs.
    pub fn folders(language: Language) -> &'static [&'static str] {
        match language {
            Language::Python => &["common", "python"],
            Language::Java => &["common", "java"],
            Language::Kotlin => &["common", "java", "kotlin"],
            Language::JavaScript | Language::TypeScript | Language::Template => {
                &["common", "javascript"]
            }
            Language::Go => &["common", "go"],
            Language::CSharp => &["common", "csharp"],
            Language::Php => &["common", "php"],
            Language::Ruby => &["common", "ruby"],
            _ => &["common"],
        }
    }

    pub fn load(files: &[SpecFile]) -> Result<Self, SpecError> {
        let parsed: Vec<_> = files.par_iter().map(parse).collect();
        let (families, mut documents): (Vec<_>, Vec<_>) =
            parsed.into_iter().collect::<Result<_, _>>()?;
        let own = OwnRules::resolve(files, &mut documents)?;
        let mut specs = Self {
            trie: Trie::new(),
            calls: Vec::new(),
            rules: RuleId::all().chain(own.ids()).map(|_| RuleTraits::default()).collect(),
            contexts: Vec::new(),
            words: Arc::default(),
            implicit: Vec::new(),
            protocols: FxHashMap::default(),
            entries: Vec::new(),
            controllers: Vec::new(),
            elements: Vec::new(),
            parameters: Vec::new(),
            sourced_parameters: Vec::new(),
            settings: Vec::new(),
            absences: Vec::new(),
            own,
            libraries: Vec::new(),
        };
        let mut used_protocols = Vec::new();
        for ((file, family), document) in files.iter().zip(families).zip(documents) {
            let routes =
                document.route.iter().enumerate().map(|(at, it)| ("route", at, it.protocol));
            let controllers = document.controller.iter().enumerate();
            let handlers = (document.entry.iter().enumerate())
                .filter(|(_, it)| !matches!(it.role, EntryRole::Setup | EntryRole::Subscriber));
            let used = routes
                .chain(controllers.map(|(at, it)| ("controller", at, it.protocol)))
                .chain(handlers.map(|(at, it)| ("entry", at, it.protocol)));
            used_protocols.extend(used.map(|used| (file, used)));
            specs.add(file, family, document)?;
        }
        match used_protocols.into_iter().find(|(_, used)| !specs.protocols.contains_key(&used.2)) {
            Some((file, (table, at, name))) => Err(file.fault(
                &[table, &at.to_string(), "protocol"],
                format!("no spec has a table [protocol.{name}]"),
            )),
            None => Ok(specs),
        }
    }

    pub(crate) fn known(&self, family: Family, path: &str) -> Known<'_> {
        let nodes = self.trie.find(family, path);
        let mut known = Known {
            builtin: nodes.iter().find_map(|node| node.builtin.as_ref()),
            returns: nodes.iter().find_map(|node| node.returns),
            holds: nodes.iter().find_map(|node| node.holds),
            is_named: nodes.iter().any(|node| node.is_named),
            has_members: nodes.iter().any(|node| node.has_members || node.returns.is_some()),
            has_calls: nodes.iter().any(|node| !node.calls.is_empty()),
            is_mentioned: !nodes.is_empty(),
            ..Known::default()
        };
        let listed = |list: fn(&trie::Node) -> &[usize]| {
            let mut all = Vec::from_iter(nodes.iter().flat_map(|node| list(node)).copied());
            all.sort_unstable();
            all.dedup();
            all
        };
        listed(|it| &it.calls).into_iter().for_each(|at| known.calls.push(&self.calls[at]));
        let (watches, requirements) = (listed(|it| &it.watches), listed(|it| &it.requirements));
        if !watches.is_empty() || !requirements.is_empty() {
            let watch = known.watch.insert(Box::new(Watch { requirements, ..Watch::default() }));
            watches.into_iter().for_each(|at| watch.push(&self.calls[at]));
        }
        known
    }

    /// Those of the catalogue, and then the team's own.
    pub(crate) fn rule_ids(&self) -> impl Iterator<Item = RuleId> {
        RuleId::all().chain(self.own.ids())
    }

    pub(crate) fn is_a(&self, family: Family, path: &str, ty: &str) -> bool {
        self.trie.is_a(family, path, ty)
    }

    pub(crate) fn traits(&self, rule: RuleId) -> &RuleTraits {
        &self.rules[rule.index()]
    }

    pub(crate) fn rules_where(&self, test: impl Fn(&RuleTraits) -> bool) -> Proof {
        let told_apart = self.rule_ids().take(Proof::RULES);
        told_apart.filter(|&rule| test(self.traits(rule))).collect()
    }

    pub(crate) fn suggests_anything(&self) -> impl Fn(&str) -> bool + use<> {
        let words = self.words.clone();
        move |name| words.iter().any(|(_, pattern)| pattern.matches(name))
    }

    pub(crate) fn suggests(&self, word: Word, name: &str) -> bool {
        // The mark that ends a Ruby method's name is no part of its words.
        let is_word = |it: &&str| it.chars().all(|c| c.is_alphanumeric() || c == '_');
        let name = name.strip_suffix(['?', '!']).filter(is_word).unwrap_or(name);
        self.words.iter().any(|(known, pattern)| *known == word && pattern.matches(name))
    }

    fn add(
        &mut self,
        file: &SpecFile,
        family: Family,
        mut document: Document,
    ) -> Result<(), SpecError> {
        let path = &file.path;
        for (table, position, spec) in document.take_call_specs() {
            if spec.paths().is_empty() {
                let message = "every table that describes a call needs a `path`";
                return Err(file.fault(&[table, &position.to_string()], message));
            }
            let index = self.calls.len();
            for pattern in spec.paths() {
                if spec.describes() {
                    self.trie.insert(family, pattern, &mut |node| node.calls.push(index));
                }
                if spec.watches() {
                    self.trie.watch(family, pattern, &mut |node| node.watches.push(index));
                }
            }
            self.calls.push(spec);
        }
        for requirement in document.require {
            let index = self.own.requirements.len();
            for pattern in requirement.guard.iter() {
                self.trie.watch(family, pattern, &mut |node| node.requirements.push(index));
            }
            self.own.requirements.push((family, requirement));
        }
        for (pattern, &ty) in &document.returns {
            self.trie.insert(family, pattern, &mut |node| node.returns = Some(ty));
        }
        for (pattern, parents) in &document.extends {
            self.trie.insert(family, pattern, &mut |node| node.extends.extend(parents.iter()));
        }
        for (pattern, &holds) in &document.holds {
            self.trie.insert(family, pattern, &mut |node| node.holds = Some(holds));
        }
        for (pattern, builtin) in &document.builtin {
            self.trie.insert(family, pattern, &mut |node| node.builtin = Some(builtin.clone()));
        }
        // Naming a type makes it findable through a wildcard import.
        let of_entries = document.entry.iter().flat_map(|it| {
            [
                &it.annotation,
                &it.class_annotation,
                &it.with_annotation,
                &it.base,
                &it.url_annotation,
                &it.bound_by,
            ]
        });
        let of_parameters = document.parameter.iter().flat_map(|it| [&it.annotation, &it.r#type]);
        let of_controllers = document.controller.iter().flat_map(|it| {
            [&it.base, &it.class_annotation, &it.skips, &it.prefix_annotation, &it.url_annotation]
        });
        let tokens = document.controller.iter().flat_map(|it| it.tokens.values());
        let named = of_entries.chain(of_parameters).chain(of_controllers);
        for name in named.flat_map(|names| names.iter()).chain(tokens) {
            self.trie.insert(family, name, &mut |_| {});
        }
        if self.trie.is_full() {
            return Err(SpecError(format!(
                "{path}: its braces spell too many paths; write `*` for a wide choice"
            )));
        }
        for (rule, traits) in document.rule {
            self.rules[rule.index()] = traits;
        }
        self.contexts.splice(..0, document.context);
        Arc::make_mut(&mut self.words).extend(document.words);
        self.implicit.extend(document.implicit.into_iter().map(|package| (family, package)));
        self.protocols.extend(document.protocol);
        self.entries.extend(document.entry.into_iter().map(|entry| (family, entry)));
        self.controllers.extend(document.controller.into_iter().map(|it| (family, it)));
        self.elements.extend(document.element.into_iter().map(|element| (family, element)));
        for parameter in document.parameter {
            let list = if parameter.is_anywhere() {
                &mut self.sourced_parameters
            } else {
                &mut self.parameters
            };
            list.push((family, parameter));
        }
        self.settings.extend(document.setting);
        self.absences.extend(document.absence);
        let (name, summary) = (document.library, document.summary);
        self.libraries.push(LibraryInfo {
            path: path.to_owned(),
            name,
            summary,
            family,
            roots: document.imports,
        });
        Ok(())
    }
}

fn parse(file: &SpecFile) -> Result<(Family, Document), SpecError> {
    let document: Document = lurcher_base::parse_toml(&file.path, &file.text).map_err(SpecError)?;
    let folder = || file.path.rsplit(['/', '\\']).nth(1);
    let named = document.language.as_ref().map(|it| it.0.as_str()).or_else(folder);
    let help = r#"start it with language = "python", "java", "kotlin", "javascript", "typescript", "go", "csharp", "php" or "ruby""#;
    let family = named.and_then(Family::named).ok_or_else(|| file.fault(&["language"], help))?;
    Ok((family, document))
}
