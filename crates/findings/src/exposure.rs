//! How a flaw can be reached, and whether that has grown since a person judged it.

use std::collections::BTreeMap;

use lurcher_base::{StepKind, Trace};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Pairs, SecretDigest, differ_only_in_masks, is_default, normalise};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Exposure {
    #[serde(skip_serializing_if = "is_default")]
    pub ways: Vec<Way>,
    /// One byte of a secret's hash. It is all that release 0.1.0 kept, and counts only where
    /// `secrets` is empty.
    #[serde(skip_serializing_if = "is_default")]
    pub checksum: Option<u8>,
    /// One for each secret that the finding stands for.
    #[serde(skip_serializing_if = "is_default")]
    pub secrets: Vec<SecretDigest>,
    /// For each name that a guard uses, a hash of the project's code behind it. Release 0.1.0 kept
    /// none.
    #[serde(skip_serializing_if = "is_default")]
    pub guard_code: Option<BTreeMap<String, String>>,
}

pub const SECRET_REPLACED: &str = "the secret has been replaced";

/// One trace, as far as a judgement of it may rest on it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Way {
    #[serde(skip_serializing_if = "is_default")]
    pub route: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub source: Option<Source>,
    /// The route's guards, and the conditions and checks along the trace, with `_` for each local
    /// variable.
    #[serde(skip_serializing_if = "is_default")]
    pub guards: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    pub file: String,
    pub code: String,
}

impl Way {
    /// With no guards.
    pub fn of(trace: &Trace) -> Self {
        let first = trace.steps.first().filter(|step| step.kind == StepKind::Source);
        let source = first
            .map(|step| Source { file: step.location.file.clone(), code: normalise(&step.code) });
        Self { route: trace.route.clone(), source, guards: Vec::new() }
    }

    /// For each new way, the old one that it is. One of route, file and code may have changed.
    pub fn pair(old: &[Way], new: &[Way]) -> Vec<Option<usize>> {
        let mut pairs = Pairs::new(old, new);
        pairs.by(|it| (&it.route, &it.source, &it.guards));
        pairs.by(|it| (&it.route, &it.source));
        pairs.by(|it| it.source.as_ref().map(|source| (&it.route, &source.code)));
        pairs.by(|it| &it.source);
        pairs.by(|it| it.source.as_ref().map(|source| (&it.route, &source.file)));
        pairs.old_of_new
    }

    fn guard_missing_from(&self, later: &Way) -> Option<&String> {
        let mut left: Vec<_> = later.guards.iter().map(|guard| normalise(guard)).collect();
        self.guards.iter().find(|guard| {
            let guard = normalise(guard);
            let same = left.iter().position(|it| *it == guard);
            same.or_else(|| left.iter().position(|it| differ_only_in_masks(it, &guard)))
                .map(|at| left.swap_remove(at))
                .is_none()
        })
    }
}

impl Exposure {
    /// What makes it worse than `judged`, if anything does.
    pub fn growth_since(&self, judged: &Exposure) -> Option<String> {
        if self.has_other_secret_than(judged) {
            return Some(SECRET_REPLACED.to_owned());
        }
        self.wider_way(judged).or_else(|| {
            let (now, then) = self.guard_code.as_ref().zip(judged.guard_code.as_ref())?;
            let (name, _) =
                then.iter().find(|(name, hash)| now.get(*name).is_some_and(|it| it != *hash))?;
            Some(format!("the code behind the guard `{name}` has changed"))
        })
    }

    /// Whether it has more sources or another secret. Unlike growth, this outlasts any renaming.
    pub fn outgrows(&self, earlier: &Exposure) -> bool {
        self.has_other_secret_than(earlier) || self.ways.len() > earlier.ways.len()
    }

    pub fn has_other_secret_than(&self, judged: &Exposure) -> bool {
        match self.secrets.is_empty() || judged.secrets.is_empty() {
            true => self.checksum != judged.checksum,
            false => {
                self.secrets.iter().any(|secret| !judged.secrets.iter().any(|it| it.may_be(secret)))
            }
        }
    }

    /// Takes from a later sight of the same flaw what an older release did not note, so that it is
    /// watched from now on.
    pub(crate) fn fill_from(&mut self, later: &Exposure) {
        if self.guard_code.is_none() {
            self.guard_code = later.guard_code.clone();
        }
        if self.secrets.is_empty() && self.checksum == later.checksum {
            self.secrets = later.secrets.clone();
        }
    }

    fn wider_way(&self, judged: &Exposure) -> Option<String> {
        self.ways.iter().zip(Way::pair(&judged.ways, &self.ways)).find_map(|(way, old)| {
            match (old, &way.source) {
                (Some(old), _) => {
                    let guard = judged.ways[old].guard_missing_from(way)?;
                    Some(format!("the guard `{guard}` has been removed or changed"))
                }
                (None, Some(source)) => {
                    let place = way.route.as_ref().unwrap_or(&source.file);
                    Some(format!("a new source reaches it: `{}` in {place}", source.code))
                }
                (None, None) => None,
            }
        })
    }
}
