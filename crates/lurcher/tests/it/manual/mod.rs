//! Holds the manual to the program: generated pages, the rules' examples, the guides, links and the
//! labelled set.

mod examples;
mod guides;
mod labelled_set;
mod links;
mod pages;
mod schema;

use std::collections::BTreeMap;

use lurcher_workspace::Workspace;

use crate::support::in_repository;

/// The text of each file under a folder of the repository, by its path from there.
fn files_under(folder: &str) -> BTreeMap<String, String> {
    let root = in_repository(folder).canonicalize().unwrap();
    let workspace = Workspace::from_disk(&root, &Default::default(), None).unwrap();
    workspace
        .snapshot
        .files()
        .iter()
        .map(|file| (file.path.clone(), file.text.to_string()))
        .collect()
}

fn read(path: &str) -> String {
    std::fs::read_to_string(in_repository(path)).unwrap()
}
