//! The word lists of `words.toml`, which says what each is for.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashSet;
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub struct List(FxHashSet<String>);

impl From<String> for List {
    fn from(words: String) -> Self {
        Self(words.split_ascii_whitespace().map(str::to_owned).collect())
    }
}

impl List {
    pub fn has(&self, word: &str) -> bool {
        self.0.contains(word)
    }

    pub fn has_any(&self, words: &[String]) -> bool {
        words.iter().any(|word| self.has(word))
    }

    pub fn has_last(&self, words: &[String]) -> bool {
        words.last().is_some_and(|word| self.has(word))
    }

    pub fn has_ending_of(&self, word: &str) -> bool {
        self.0.iter().any(|ending| word.ends_with(ending))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Vocabulary {
    pub secrets: List,
    pub secret_endings: List,
    pub vague_secrets: List,
    pub qualifiers: List,
    pub suffixes: List,
    pub disclaimers: List,
    pub about: List,
    pub keywords: List,
    pub refusals: List,
    pub legends: List,
    pub schema_keys: List,
    pub account_words: List,
    pub owners: List,
    pub cues: Vec<String>,
    pub accounts: List,
    pub carriers: List,
    pub labels: List,
    pub sensitivity: List,
    pub descriptions: List,
    pub described_sections: List,
    pub settings: List,
    pub sentence_words: List,
    pub numbered: List,
    pub units: List,
    pub dotted_ends: List,
    pub address_schemes: List,
    pub request_words: List,
    pub wrappers: List,
    pub getters: List,
    pub setters: List,
    pub comparers: List,
    pub encoders: List,
    pub credential_calls: List,
    pub credential_objects: List,
    pub account_calls: List,
    pub secret_comparers: List,
    pub typing_calls: List,
    pub oracle_words: List,
    pub secret_verbs: List,
    pub password_arguments: BTreeMap<usize, List>,
    pub files: Files,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Files {
    pub yaml: List,
    pub bracketed: List,
    pub markup: List,
    pub lines: List,
    pub scripts: List,
    pub tables: List,
    pub text: List,
    pub stores: List,
    pub store_folders: List,
    pub catalogue_folders: List,
    pub catalogues: List,
    pub language_folders: List,
    pub code_marks: Vec<String>,
}

pub static WORDS: LazyLock<Vocabulary> = LazyLock::new(|| {
    toml::from_str(include_str!("../words.toml")).expect("the built-in word lists are valid")
});
