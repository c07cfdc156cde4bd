//! Gathers spec files: the built-in ones, a repository's and those in named folders.

mod examples;
mod own_rules;

use std::collections::BTreeSet;
use std::path::Path;

use lurcher_analysis::{Access, SpecFile, Specs};
use lurcher_base::{Language, Snapshot};
use lurcher_workspace::{SETTINGS_FILE, Selection, Workspace};

pub(crate) use own_rules::OwnRules;

use crate::Error;

#[derive(rust_embed::Embed)]
#[folder = "../../specs"]
struct BuiltIn;

/// Only the built-in specs of the languages present are read, since the others would cost start-up
/// time.
pub(crate) fn load(
    languages: &BTreeSet<Language>,
    users: &[SpecFile],
    access: &Access,
) -> Result<Specs, Error> {
    let folders: BTreeSet<&str> =
        languages.iter().flat_map(|&it| Specs::folders(it)).copied().chain(["common"]).collect();
    load_beside(|folder| folders.contains(folder), users, access)
}

/// Whether users' specs load, whatever the languages that they will meet.
fn check(users: &[SpecFile]) -> Result<(), Error> {
    load_beside(|_| true, users, &Access::default()).map(drop)
}

fn load_beside(
    is_wanted: impl Fn(&str) -> bool,
    users: &[SpecFile],
    access: &Access,
) -> Result<Specs, Error> {
    let is_needed = |path: &str| {
        is_toml(path) && path.split_once('/').is_some_and(|(folder, _)| is_wanted(folder))
    };
    let paths: BTreeSet<_> = BuiltIn::iter().filter(|path| is_needed(path)).collect();
    let built_in = paths.into_iter().filter_map(|path| {
        let text = String::from_utf8_lossy(&BuiltIn::get(&path)?.data).into_owned();
        Some(SpecFile { path: path.into_owned(), text })
    });
    Ok(Specs::load(
        &built_in.chain(users.iter().cloned()).chain(access.spec()).collect::<Vec<_>>(),
    )?)
}

/// The specs in a folder that the user named, or in one file.
pub(crate) fn on_disk(path: &Path) -> Result<Vec<SpecFile>, Error> {
    if path.is_file() {
        let name = path
            .iter()
            .rev()
            .take(2)
            .collect::<Vec<_>>()
            .into_iter()
            .rev()
            .map(|name| name.to_string_lossy());
        return Ok(vec![SpecFile {
            path: name.collect::<Vec<_>>().join("/"),
            text: lurcher_workspace::read_text(path)?,
        }]);
    }
    let root = path.canonicalize().map_err(lurcher_workspace::Error::reading(path))?;
    let no_ignore_files =
        Selection { ignore_files: Some(Default::default()), ..Selection::default() };
    let workspace = Workspace::from_disk(&root, &no_ignore_files, None)?;
    let mut files = under(&workspace.snapshot, "");
    // The folder is the user's own, so its links are followed: mounted configuration is made of
    // them.
    for hole in workspace.holes.iter().filter(|hole| is_toml(&hole.path)) {
        files.push(SpecFile {
            path: hole.path.clone(),
            text: lurcher_workspace::read_text(&root.join(&hole.path))?,
        });
    }
    match files.is_empty() {
        true => {
            Err(Error::Settings(format!("{} holds no spec: specs are .toml files", path.display())))
        }
        false => Ok(files),
    }
}

/// A repository's specs come from its snapshot, so that they cannot lie outside it.
pub(crate) fn in_snapshot(snapshot: &Snapshot, folders: &[String]) -> Result<Vec<SpecFile>, Error> {
    Ok(folders
        .iter()
        .map(|folder| in_folder(snapshot, folder))
        .collect::<Result<Vec<_>, _>>()?
        .concat())
}

fn in_folder(snapshot: &Snapshot, folder: &str) -> Result<Vec<SpecFile>, Error> {
    let files =
        under(snapshot, &format!("{}/", folder.trim_start_matches("./").trim_end_matches('/')));
    match files.is_empty() {
        true => Err(Error::Settings(format!(
            "{SETTINGS_FILE}: `specs` names `{folder}`, and the project has no .toml file there\n\
             help: give a folder inside the project, from its root, that git does not ignore"
        ))),
        false => Ok(files),
    }
}

fn under(snapshot: &Snapshot, prefix: &str) -> Vec<SpecFile> {
    let files =
        snapshot.files().iter().filter(|file| is_toml(&file.path) && file.name() != SETTINGS_FILE);
    let spec = |file: &lurcher_base::SourceFile| {
        Some(SpecFile {
            path: file.path.strip_prefix(prefix)?.to_owned(),
            text: file.text.to_string(),
        })
    };
    files.filter_map(spec).collect()
}

pub(crate) fn is_toml(path: &str) -> bool {
    Path::new(path).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}
