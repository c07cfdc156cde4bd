//! Whole files that are no part of a deployed system.
//!
//! A name only suggests that. It holds if nothing that is deployed imports or mentions the file.

use std::sync::OnceLock;

use lurcher_base::{Language, Snapshot, SourceFile};
use rayon::prelude::*;

use super::naming;
use super::words::{Material, TIERS};
use crate::context::{extension, is_source};
use crate::literal::{line_after, line_before, open_quote};
use crate::name::words;
use crate::outline;

#[derive(Clone, Copy)]
pub enum Standing {
    /// With the proof.
    Apart(&'static str),
    /// It is named as if it were apart, and a deployment starts with it.
    Started,
    Ordinary,
}

impl Standing {
    pub fn is_deployed(self) -> bool {
        !matches!(self, Self::Apart(_))
    }
}

/// What a file's path suggests.
struct Sign<'a> {
    material: &'static Material,
    /// The path of the folder that tells. None if the file's own name does.
    folder: Option<&'a str>,
}

pub struct Project<'a> {
    pub snapshot: &'a Snapshot,
    /// The files whose paths suggest nothing.
    live: OnceLock<Vec<&'a SourceFile>>,
    /// The lines that say how the application is started.
    start_up: OnceLock<Vec<&'a str>>,
}

impl<'a> Project<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, live: OnceLock::new(), start_up: OnceLock::new() }
    }

    pub fn standing(&self, file: &SourceFile) -> Standing {
        let Some(sign) = sign(self.snapshot, file) else { return Standing::Ordinary };
        if self.is_started(file, &sign) {
            Standing::Started
        } else if self.is_imported(file, &sign)
            || sign.folder.is_some_and(|it| self.is_most_of_it(it))
        {
            Standing::Ordinary
        } else {
            Standing::Apart(&sign.material.proof)
        }
    }

    pub fn live(&self) -> &[&'a SourceFile] {
        self.live.get_or_init(|| {
            let files = self.snapshot.files().iter();
            files.filter(|it| it.left_out.is_none() && sign(self.snapshot, it).is_none()).collect()
        })
    }

    pub fn start_up(&self) -> &[&'a str] {
        self.start_up.get_or_init(|| {
            let lines = |file: &&'a SourceFile| {
                let is_package = file.name() == "package.json";
                let is_starter = TIERS.starters.has_any(&words(file.name()))
                    || (!is_code(file) && is_deployment(file));
                let text = if is_package || is_starter { &*file.text } else { "" };
                let starts = |line: &str| outline::key(line).contains("start\"");
                text.lines().filter(move |it| {
                    !outline::is_blank_or_comment(it) && (!is_package || starts(it))
                })
            };
            let files = self.live().iter().filter(|it| extension(it) != "md");
            let mut start_up = Vec::from_iter(files.flat_map(lines));
            if start_up.iter().any(|line| line.contains("manage.py") && line.contains("runserver"))
            {
                let scripts = self.live().iter().filter(|it| it.name() == "manage.py");
                start_up.extend(scripts.flat_map(|it| it.text.lines()));
            }
            start_up
        })
    }

    fn is_started(&self, file: &SourceFile, sign: &Sign) -> bool {
        let (parent, stem) = (last_name(file.folder()), stem(file));
        let mut mentions = vec![format!("{parent}/{}", file.name()), format!("{parent}.{stem}")];
        mentions.retain(|_| !parent.is_empty());
        mentions.extend(sign.folder.is_none().then(|| file.name().to_owned()));
        if sign.folder.is_none() && is_code(file) && words(stem).len() > 1 {
            mentions.push(stem.to_owned());
        }
        // Seeds are loaded by a command that finds them itself.
        if sign.material.names.has("seed") {
            mentions.extend(["seed", "seeds"].map(str::to_owned));
        }
        // A release calls the workflow that runs the tests, too.
        let only_checks = file.path.starts_with(".github/workflows/") && !speaks_of_deploying(file);
        let is_mentioned = |line: &&str| {
            mentions.iter().any(|it| has_word(line, it)) && !(only_checks && line.contains("uses:"))
        };
        self.start_up().iter().any(is_mentioned) || self.is_default_profile(file)
    }

    /// As `application-dev.yml` is, when `application.yml` makes `dev` the active profile.
    fn is_default_profile(&self, file: &SourceFile) -> bool {
        let Some((base, profile)) = stem(file).rsplit_once('-') else { return false };
        let is_base = |it: &&&SourceFile| it.folder() == file.folder() && stem(it) == base;
        let mut lines = self.live().iter().filter(is_base).flat_map(|it| it.text.lines());
        lines.any(|line| {
            let key = words(outline::key(line));
            let is_choice = key.last().is_some_and(|it| it == "active" || it == "default");
            is_choice && !outline::is_blank_or_comment(line) && has_word(line, profile)
        })
    }

    /// Whether live code imports it, or anything else of the folder that tells.
    fn is_imported(&self, file: &SourceFile, sign: &Sign) -> bool {
        let name = sign.folder.map_or(stem(file), last_name);
        // Nobody imports a hidden folder, and a file of settings goes by its whole name.
        if name.is_empty() || sign.folder.is_some() && name.starts_with('.') {
            return false;
        }
        let name = if sign.folder.is_none() && !is_code(file) { file.name() } else { name };
        // Its own package uses a class with no import.
        let is_class = sign.folder.is_none() && is_test_data_class(file);
        let finder = memchr::memmem::Finder::new(name);
        let imports = |importer: &&SourceFile| {
            let is_its_index = importer.folder() == file.folder()
                && matches!(stem(importer), "__init__" | "index");
            finder.find_iter(importer.text.as_bytes()).any(|at| {
                let whole =
                    [line_before(&importer.text, at), line_after(&importer.text, at)].concat();
                let is_use = is_its_index || is_import(&whole) || has_word(&whole, file.name());
                let is_named = if is_class {
                    has_word(&whole, name)
                } else {
                    is_use && names_module(&whole, name)
                };
                is_named && !outline::is_blank_or_comment(&whole)
            })
        };
        self.live().par_iter().filter(|it| is_code(it)).any(imports)
    }

    /// A project may well be called `demo`.
    fn is_most_of_it(&self, folder: &str) -> bool {
        let code = self.snapshot.files().iter().filter(|it| is_code(it) && it.left_out.is_none());
        let is_inside = |it: &&SourceFile| {
            it.path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
        };
        code.clone().filter(is_inside).count() * 2 > code.count()
    }
}

pub fn is_deployment(file: &SourceFile) -> bool {
    // Rails keeps the settings of every mode in one folder.
    let path = file.path.to_ascii_lowercase().replace("config/environments/test.rb", "");
    path.split(['/', '.', '-', '_']).any(|part| TIERS.deployments.has(part))
        || (!is_code(file) && memchr::memmem::find(file.text.as_bytes(), b"kind: Secret").is_some())
}

fn sign<'a>(snapshot: &Snapshot, file: &'a SourceFile) -> Option<Sign<'a>> {
    // Such code is built into the program whatever its package or its file is called.
    let is_built_whole = is_code(file) && file.path.contains("src/main/");
    let outside = match file.path.split_once("src/main/") {
        Some((module, _)) => module,
        None => &file.path,
    };
    let folders = outside.match_indices('/').map(|(end, _)| &file.path[..end]);
    let by_folder = folders.clone().find_map(|folder| {
        Some(Sign { material: naming::of_folder(snapshot, folder)?, folder: Some(folder) })
    });
    let by_name = || {
        if is_test_data_class(file) {
            return Some(Sign { material: naming::holding("tests")?, folder: None });
        }
        let is_packaged = matches!(
            file.language,
            Some(Language::Go | Language::Java | Language::Kotlin | Language::CSharp)
        );
        let name = file.name().to_ascii_lowercase();
        let is_named = |it: &&Material| name.split(['.', '-', '_']).any(|part| it.names.has(part));
        let material =
            TIERS.material.iter().find(is_named).or_else(|| naming::of_phrase(stem(file)))?;
        (!is_built_whole && !is_packaged).then_some(Sign { material, folder: None })
    };
    let sign = by_folder.or_else(by_name)?;
    let before = sign.folder.unwrap_or(file.folder());
    let is_served = is_code(file) && before.split('/').any(|it| TIERS.served_folders.has(it));
    (!is_served && !is_deployment(file)).then_some(sign)
}

/// A framework may load a class that has an annotation, though nothing names it.
fn is_test_data_class(file: &SourceFile) -> bool {
    matches!(file.language, Some(Language::Java | Language::Kotlin))
        && ["TestData", "TestFixture", "TestFixtures"].iter().any(|it| stem(file).ends_with(it))
        && !file.text.contains("\n@")
}

fn is_code(file: &SourceFile) -> bool {
    is_source(file.language)
}

fn is_import(line: &str) -> bool {
    let line = line.trim();
    // Within Go's `import (…)`, a line is a path in quotes, perhaps after a name.
    let is_path = line.ends_with('"') && line.contains('/') && line.split(' ').count() <= 2;
    // In a string, these are prose or SQL.
    let is_keyword = |word: &&str| {
        has_word(line, word)
            && line.match_indices(word).any(|(at, _)| open_quote(&line[..at]).is_none())
    };
    is_path || has_word(line, "import") || ["require", "from", "include"].iter().any(is_keyword)
}

/// Neither `./test-plan` nor `pattern.test(…)` names `test`.
fn names_module(line: &str, name: &str) -> bool {
    // A package may have a longer name than its folder, as `@shop/demo-data` has.
    let is_relative = line.contains("./");
    let is_part = |it: char| it.is_alphanumeric() || it == '_' || (it == '-' && is_relative);
    line.match_indices(name).any(|(at, _)| {
        !line[..at].ends_with(is_part)
            && !line[at + name.len()..].starts_with(|it| is_part(it) || it == '(')
    })
}

fn speaks_of_deploying(workflow: &SourceFile) -> bool {
    let mut lines = workflow
        .text
        .lines()
        .filter(|it| !outline::is_blank_or_comment(it) && !it.ends_with("false"));
    let takes_a_secret = |line: &str| line.contains("secrets.") && !line.contains("GITHUB_TOKEN");
    lines.any(|line| takes_a_secret(line) || TIERS.deployments.has_any(&words(line)))
}

pub fn has_word(text: &str, word: &str) -> bool {
    let is_part = |it: char| it.is_alphanumeric() || it == '_';
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(is_part) && !text[at + word.len()..].starts_with(is_part)
    })
}

fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn stem(file: &SourceFile) -> &str {
    file.name().rsplit_once('.').map_or(file.name(), |(stem, _)| stem)
}
