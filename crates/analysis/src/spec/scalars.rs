//! The small values of a spec file, each checked as it is read so that an error has a place.

use std::sync::{LazyLock, OnceLock};

use lurcher_base::{Name, Rule};
use regex::bytes::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::de::{self, IntoDeserializer, value::SeqAccessDeserializer};
use serde::{Deserialize, Deserializer};

use crate::value::{Proof, Property};

/// One value or a list of them.
#[derive(Clone, Debug)]
pub struct Many<T>(Vec<T>);

impl<T> Default for Many<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> std::ops::Deref for Many<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.0
    }
}

impl<T> std::ops::DerefMut for Many<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.0
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Many<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Visitor<T>(std::marker::PhantomData<T>);
        fn one<'de, T: Deserialize<'de>, E: de::Error>(
            value: impl IntoDeserializer<'de, E>,
        ) -> Result<Vec<T>, E> {
            Ok(vec![T::deserialize(value.into_deserializer())?])
        }
        impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Visitor<T> {
            type Value = Vec<T>;

            fn expecting(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                out.write_str("a value or a list of values")
            }
            fn visit_str<E: de::Error>(self, value: &str) -> Result<Vec<T>, E> {
                one(value)
            }
            fn visit_bool<E: de::Error>(self, value: bool) -> Result<Vec<T>, E> {
                one(value)
            }
            fn visit_i64<E: de::Error>(self, value: i64) -> Result<Vec<T>, E> {
                one(value)
            }
            fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(items))
            }
        }
        input.deserialize_any(Visitor(std::marker::PhantomData)).map(Self)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Literal {
    Bool(bool),
    Int(i64),
    Text(String),
}

/// A regular expression on ASCII, without look-around.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    source: String,
    /// On first use, since a scan needs few of those that it loads.
    compiled: OnceLock<Option<Regex>>,
}

impl TryFrom<String> for Pattern {
    type Error = Box<regex_syntax::Error>;

    fn try_from(source: String) -> Result<Self, Self::Error> {
        regex_syntax::ParserBuilder::new().unicode(false).utf8(false).build().parse(&source)?;
        Ok(Self { source, compiled: OnceLock::new() })
    }
}

impl Pattern {
    /// For those written in lurcher's own source.
    pub fn of(source: &str) -> Self {
        Self { source: source.to_owned(), compiled: OnceLock::new() }
    }

    pub fn matches(&self, text: &str) -> bool {
        self.regex().is_some_and(|regex| regex.is_match(text.as_bytes()))
    }

    /// The first group of a match.
    pub fn capture<'t>(&self, text: &'t str) -> Option<&'t str> {
        text.get(self.regex()?.captures(text.as_bytes())?.get(1)?.range())
    }

    fn regex(&self) -> Option<&Regex> {
        self.compiled
            .get_or_init(|| RegexBuilder::new(&self.source).unicode(false).build().ok())
            .as_ref()
    }
}

/// As a spec's `language` gives it.
#[derive(Debug, Deserialize)]
pub struct LanguageName(pub String);

/// A rule of the catalogue, or one that the loaded specs define.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(from = "String")]
pub struct RuleId {
    /// Own rules follow the catalogue's. They get theirs once all specs are read.
    position: u32,
    id: Name,
}

static CATALOGUE: LazyLock<Vec<RuleId>> = LazyLock::new(|| {
    let numbered = Rule::all().iter().zip(0..);
    numbered.map(|(rule, position)| RuleId { position, id: Name::from(&rule.id) }).collect()
});

impl RuleId {
    /// Of an own rule's id. The hyphen keeps it apart from the commands of `lurcher rules`.
    pub const FORM: &str = "^[a-z][a-z0-9]*(-[a-z0-9]+)+$";

    /// For ids written in lurcher's own source.
    pub fn named(id: &str) -> Self {
        Self::find(id).unwrap_or_else(|| panic!("no rule `{id}` in the catalogue"))
    }

    /// `position` is among the own rules.
    pub(super) fn own(position: usize, id: Name) -> Self {
        Self { position: (CATALOGUE.len() + position) as u32, id }
    }

    pub fn id(self) -> &'static str {
        self.id.as_str()
    }

    pub fn is_own(self) -> bool {
        self.index() >= CATALOGUE.len()
    }

    pub fn index(self) -> usize {
        self.position as usize
    }

    /// Those of the catalogue.
    pub fn all() -> impl Iterator<Item = Self> {
        CATALOGUE.iter().copied()
    }

    fn find(id: &str) -> Option<Self> {
        Rule::all().iter().position(|rule| rule.id == id).map(|at| CATALOGUE[at])
    }
}

impl Default for RuleId {
    fn default() -> Self {
        Self::named("untrusted-data")
    }
}

impl From<String> for RuleId {
    fn from(id: String) -> Self {
        Self::find(&id).unwrap_or_else(|| Self { position: u32::MAX, id: Name::from(&id) })
    }
}

/// What `cleans` and `undoes` list: rules, and a few words for what text lacks. Beside the proof
/// are the own rules among them, which it holds only once all specs are read.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Many<String>")]
pub struct Cleans(pub Proof, pub Vec<RuleId>);

impl From<Many<String>> for Cleans {
    fn from(ids: Many<String>) -> Self {
        let mut own = Vec::new();
        let proof = |id: String| match id.as_str() {
            "all" => Proof::validated(),
            "absolute-path" => Property::NoLeadingSlash.into(),
            "quotes" => {
                Proof::having(&[Property::EscapedSingleQuote, Property::EscapedDoubleQuote])
            }
            _ => match RuleId::from(id) {
                rule if rule.is_own() => {
                    own.push(rule);
                    Proof::NONE
                }
                rule => rule.into(),
            },
        };
        Self(ids.0.into_iter().map(proof).collect(), own)
    }
}

/// Characters that a text does not hold.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(from = "String")]
pub struct Lacks(pub Proof);

impl From<String> for Lacks {
    fn from(characters: String) -> Self {
        Self(Proof::lacking(&characters))
    }
}

/// The only characters that a text holds, beside letters and digits.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(from = "String")]
pub struct Only(pub Proof);

impl From<String> for Only {
    fn from(characters: String) -> Self {
        Self(Proof::only(&characters))
    }
}
