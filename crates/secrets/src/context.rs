//! What a value's surroundings say about how it is written, and whether it is used.

use lurcher_base::{Language, SourceFile};

use crate::config::format::holds_only_secrets;
use crate::literal::{ahead, line_before};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Only what is quoted is a value.
    Code,
    /// An unquoted value runs to the end of its line, as in YAML, `.env` and INI.
    Lines,
    /// An unquoted value ends at a space, as in a shell script or Dockerfile.
    Shell,
    Prose,
}

/// In rising order of how likely a credential in the file is to be live.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// Left-out code, documentation, translations and lock files.
    Inert,
    /// A file to copy and fill in.
    Sample,
    /// Set-up for CI or a developer's own machine.
    Development,
    Live,
}

#[derive(Clone, Copy, Debug)]
pub struct Context {
    pub syntax: Syntax,
    pub purpose: Purpose,
    /// In a programming language, and not JSON, XML or the like.
    pub is_source: bool,
    pub is_compose: bool,
    /// A Compose file whose name does not say that it is for a deployment.
    pub is_local_stack: bool,
}

const INERT_FOLDERS: &str =
    "doc docs documentation api-docs locale locales i18n l10n lang langs languages translations";
const INERT_NAMES: &str = "messages i18n locale locales translation translations strings lock openapi swagger stories nsswitch applicationhost";
const INERT_EXTENSIONS: &str = "po pot xlf xliff arb resx sum svg map snap sarif";
const SAMPLE_WORDS: &str = "example examples sample samples template dist tmpl tpl";
const DEVELOPMENT_FOLDERS: &str =
    ".github .circleci .devcontainer .vscode .buildkite .woodpecker e2e hack contrib cypress";
const DEVELOPMENT_NAMES: &str =
    "test tests testing ci dev development e2e travis drone mock smoketest taskfile";
const LOCAL_WORDS: &str = "local override debug dev development";
const DEPLOYMENT_WORDS: &str = "prod production staging stage live deploy deployment";

/// Whether it is a programming language.
pub fn is_source(language: Option<Language>) -> bool {
    language.is_some_and(|language| language != Language::Template)
}

/// In lower case.
pub fn extension(file: &SourceFile) -> String {
    file.name().rsplit_once('.').map_or("", |(_, it)| it).to_ascii_lowercase()
}

pub fn is_listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}

impl Context {
    /// For text that is no file, such as a model's answer.
    pub const PROSE: Self = Self {
        syntax: Syntax::Prose,
        purpose: Purpose::Inert,
        is_source: false,
        is_compose: false,
        is_local_stack: false,
    };

    pub fn of(file: &SourceFile) -> Self {
        let context = Self::of_path(&file.path);
        if file.left_out.is_some() { Self { purpose: Purpose::Inert, ..context } } else { context }
    }

    pub fn of_path(path: &str) -> Self {
        let path = path.to_ascii_lowercase();
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", &path));
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let is_source = is_source(Language::of_path(name));
        let has = |list: &str| name.split('.').any(|part| is_listed(list, part));
        let syntax = match extension {
            _ if is_source => Syntax::Code,
            "md" | "mdx" | "markdown" | "rst" | "adoc" | "txt" | "log" => Syntax::Prose,
            "json" | "xml" | "toml" => Syntax::Code,
            _ if has(
                "dockerfile containerfile makefile procfile sh bash zsh bat cmd envrc service",
            ) =>
            {
                Syntax::Shell
            }
            _ if has(
                "env flaskenv yml yaml properties ini cfg cnf conf npmrc pypirc credentials",
            ) =>
            {
                Syntax::Lines
            }
            _ => Syntax::Code,
        };
        let in_folder = |list: &str| folder.split('/').any(|part| is_listed(list, part));
        // A `.txt` file is prose, unless it is kept for a secret.
        let is_prose =
            syntax == Syntax::Prose && !(extension == "txt" && holds_only_secrets(&path));
        let is_named = |list: &str| name.split(['.', '-', '_']).any(|part| is_listed(list, part));
        let is_compose = matches!(extension, "yml" | "yaml") && is_named("compose");
        let is_local_stack =
            is_compose && !is_named(DEPLOYMENT_WORDS) && !in_folder(DEPLOYMENT_WORDS);
        // A package may be called `example` or `docs`; of source files, only a suffix such as
        // `.example.py` tells.
        let purpose = if is_source {
            let is_script = matches!(extension, "php" | "rb");
            let has_suffix =
                |list: &str| name.split(['.', '-', '_']).skip(1).any(|part| is_listed(list, part));
            match () {
                _ if in_folder("locale locales i18n l10n translations")
                    || extension == "php" && in_folder("lng")
                    || has_suffix("stories")
                    || name.ends_with(".d.ts") =>
                {
                    Purpose::Inert
                }
                _ if has_suffix("example sample")
                    || extension == "php" && has_suffix("dist")
                    || in_folder("examples")
                    || is_script && in_folder("doc docs") =>
                {
                    Purpose::Sample
                }
                _ if has_suffix("testing")
                    || is_named("smoketest loadtest")
                    || in_folder(DEVELOPMENT_FOLDERS) =>
                {
                    Purpose::Development
                }
                _ => Purpose::Live,
            }
        } else {
            match () {
                _ if is_prose || is_listed(INERT_EXTENSIONS, extension) => Purpose::Inert,
                _ if in_folder(INERT_FOLDERS) || is_named(INERT_NAMES) => Purpose::Inert,
                _ if is_named(SAMPLE_WORDS) || in_folder("examples samples") => Purpose::Sample,
                _ if is_named(DEVELOPMENT_NAMES) || in_folder(DEVELOPMENT_FOLDERS) => {
                    Purpose::Development
                }
                _ if is_local_stack && (is_named(LOCAL_WORDS) || in_folder(LOCAL_WORDS)) => {
                    Purpose::Development
                }
                _ => Purpose::Live,
            }
        };
        Self { syntax, purpose, is_source, is_compose, is_local_stack }
    }
}

/// The docstrings, documentation comments and inline Rust tests of a source file. An ordinary
/// comment may well hold old, live code.
pub struct Illustrations<'a> {
    text: &'a str,
    triple_quotes: Vec<usize>,
    tests: Option<usize>,
}

impl<'a> Illustrations<'a> {
    pub fn of(text: &'a str) -> Self {
        let opens_module = |&at: &usize| {
            ahead(text, at)
                .lines()
                .nth(2)
                .is_some_and(|line| line.starts_with("mod ") && line.ends_with('{'))
        };
        Self {
            text,
            triple_quotes: memchr::memmem::find_iter(text.as_bytes(), "\"\"\"").collect(),
            tests: text.match_indices("\n#[cfg(test)]").map(|(at, _)| at).find(opens_module),
        }
    }

    pub fn holds(&self, at: usize) -> bool {
        let passed = self.triple_quotes.partition_point(|&quote| quote < at);
        // A string that is an argument or a value, as SQL often is, is no docstring.
        let is_docstring = passed % 2 == 1 && {
            let opening = self.triple_quotes[passed - 1];
            let above = self.text[..opening].trim_end_matches('r').trim_end();
            matches!(line_before(self.text, opening).trim(), "" | "r")
                && !above.ends_with(['(', ',', '=', '+', '\\'])
        };
        let line = line_before(self.text, at).trim_start();
        is_docstring
            || self.tests.is_some_and(|start| start < at)
            || ["* ", "/**", "///", "//!", ">>> "].iter().any(|mark| line.starts_with(mark))
    }
}
