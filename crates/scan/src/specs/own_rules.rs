//! A team's own rules, as one scan has them: where each comes from, and in which files it reports.

use lurcher_analysis::{Definition, SpecFile, definitions};
use lurcher_base::{Candidate, StepKind};
use lurcher_findings::short_hash;
use lurcher_workspace::Patterns;

use crate::{Error, Scanner};

#[derive(Default)]
pub(crate) struct OwnRules(Vec<Scoped>);

struct Scoped {
    definition: Definition,
    /// None for every file.
    files: Option<Patterns>,
    except_files: Patterns,
}

impl OwnRules {
    /// `prefix` gives the path to the scanned folder from where a rule's patterns start.
    pub fn new<'p>(specs: &[SpecFile], prefix: impl Fn(&str) -> &'p str) -> Result<Self, Error> {
        let scoped = |definition: Definition| {
            let patterns = |list: &[String]| {
                let patterns = Patterns::default().and_above(prefix(&definition.rule.id), list);
                patterns.map_err(|error| {
                    Error::Settings(format!("cannot load the spec {}: {error}", definition.place))
                })
            };
            let files = Some(patterns(&definition.files)?).filter(|_| !definition.files.is_empty());
            Ok(Scoped { files, except_files: patterns(&definition.except_files)?, definition })
        };
        definitions(specs)?.into_iter().map(scoped).collect::<Result<_, Error>>().map(Self)
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.iter().map(|it| it.definition.rule.id.as_str())
    }

    pub fn defines(&self, id: &str) -> bool {
        self.find(id).is_some()
    }

    fn find(&self, id: &str) -> Option<&Scoped> {
        self.0.iter().find(|it| it.definition.rule.id == id)
    }

    /// False only for a breach of an own rule outside that rule's files. A flow goes by its sink,
    /// since it may be reported at a caller of the function that holds that.
    pub fn cover(&self, candidate: &Candidate) -> bool {
        let Some(rule) = self.find(&candidate.rule) else { return true };
        let mut steps = candidate.traces.iter().flat_map(|trace| &trace.steps);
        let sink = steps.find(|step| step.kind == StepKind::Sink).map(|step| &step.location);
        let file = &sink.unwrap_or(&candidate.location).file;
        rule.files.as_ref().is_none_or(|files| files.matches(file, false))
            && !rule.except_files.matches(file, false)
    }

    /// A hash of all that decides what a rule finds, and not of its words. Empty for a built-in one.
    pub fn digest(&self, id: &str) -> String {
        let digest = |rule: &Scoped| {
            let texts = rule.definition.excerpts.iter().map(|it| it.text.as_str());
            short_hash(&String::from_iter(std::collections::BTreeSet::from_iter(texts)))
        };
        self.find(id).map(digest).unwrap_or_default()
    }
}

impl Scanner {
    /// The rules that the project's specs, the policy's and the request's define, by id. Their text
    /// is masked.
    pub fn own_rules(&self) -> Result<Vec<Definition>, Error> {
        let setup = self.load_specs()?;
        if !setup.specs.is_empty() {
            self.install(|| super::check(&setup.specs))?;
        }
        let mask = lurcher_secrets::Mask::default();
        let masked = |rule: &Scoped| {
            let mut definition = rule.definition.clone();
            let rule = &mut definition.rule;
            let tables = definition.excerpts.iter_mut().map(|it| &mut it.text);
            for text in tables.chain([&mut rule.title, &mut rule.message, &mut rule.fix]) {
                *text = mask.text(text).into_owned();
            }
            definition
        };
        Ok(setup.own_rules.0.iter().map(masked).collect())
    }
}
