//! How a flaw can be reached, and whether that has grown since a person judged it.

use lurcher_base::{StepKind, Trace};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Pairs, is_default, normalise};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Exposure {
    #[serde(skip_serializing_if = "is_default")]
    pub ways: Vec<Way>,
    /// One byte of a secret's hash: enough to notice that it was replaced, and too little to find it.
    #[serde(skip_serializing_if = "is_default")]
    pub checksum: Option<u8>,
}

/// One trace, as far as a judgement of it may rest on it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Way {
    #[serde(skip_serializing_if = "is_default")]
    pub route: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub source: Option<Source>,
    /// The route's guards, and the conditions and checks along the trace, with `_` for each local variable.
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
        let source = first.map(|step| Source { file: step.location.file.clone(), code: normalise(&step.code) });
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
            left.iter().position(|it| *it == guard).map(|at| left.swap_remove(at)).is_none()
        })
    }
}

impl Exposure {
    /// What makes it worse than `judged`, if anything does.
    pub fn growth_since(&self, judged: &Exposure) -> Option<String> {
        if self.checksum != judged.checksum {
            return Some("the secret has been replaced".to_owned());
        }
        self.ways.iter().zip(Way::pair(&judged.ways, &self.ways)).find_map(|(way, old)| match (old, &way.source) {
            (Some(old), _) => {
                let guard = judged.ways[old].guard_missing_from(way)?;
                Some(format!("the guard `{guard}` has been removed or changed"))
            }
            (None, Some(source)) => {
                let place = way.route.as_ref().unwrap_or(&source.file);
                Some(format!("a new source reaches it: `{}` in {place}", source.code))
            }
            (None, None) => None,
        })
    }
}
