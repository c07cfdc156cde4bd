//! What the name of a folder or a file suggests that it is for.

use lurcher_base::Snapshot;

use super::words::{Material, TIERS};
use crate::name::words;

pub fn of_folder(snapshot: &Snapshot, folder: &str) -> Option<&'static Material> {
    let name = folder.rsplit('/').next().unwrap_or(folder);
    let is_for_tests = || {
        let ends_as_tests = matches!(
            &split(name)[..],
            [.., kind, last] if is_companion(kind) && matches!(last.as_str(), "test" | "tests")
        );
        ends_as_tests
            || is_beside_its_subject(snapshot, folder)
            || is_go_test_package(snapshot, folder, name)
    };
    // As `DataFixtures` and `StackDevelopment`.
    let by_ending =
        || holding(split(name).last().filter(|it| it.starts_with("develop") || *it == "fixtures")?);
    holding(name)
        .or_else(|| of_phrase(name))
        .or_else(by_ending)
        .or_else(|| is_for_tests().then(|| holding("tests"))?)
}

/// What a folder of just this name holds.
pub fn holding(name: &str) -> Option<&'static Material> {
    TIERS.material.iter().find(|it| it.folders.has(name))
}

/// As `test_utils` and `loadDemoData`. `speed-test` and `test-results` may well be a product's
/// features, so the words that follow must bear it out.
pub fn of_phrase(name: &str) -> Option<&'static Material> {
    let name = split(name);
    let at = name.iter().rposition(|it| !is_companion(it)).filter(|at| at + 1 < name.len())?;
    TIERS.material.iter().find(|it| it.phrases.has(&name[at]))
}

fn split(name: &str) -> Vec<String> {
    words(&name.replace("e2e", "-test-integration-"))
}

fn is_companion(word: &str) -> bool {
    TIERS.companions.has(word) || TIERS.test_kinds.has(word)
}

/// As `integration` is with its own tests, or `carttest` if other tests import it.
fn is_go_test_package(snapshot: &Snapshot, folder: &str, name: &str) -> bool {
    if TIERS.test_kinds.has(name) {
        return snapshot.get(&format!("{folder}/{name}_test.go")).is_some();
    }
    name.ends_with("test") && snapshot.get(&format!("{folder}/{name}.go")).is_some() && {
        let (files, import) = (snapshot.files().iter(), format!("/{folder}\""));
        let mut tests = files.filter(|it| it.path.ends_with("_test.go"));
        tests.any(|it| it.folder() != folder && it.text.contains(&import))
    }
}

/// As `shop-test` is, beside `shop` or `shop-core`.
fn is_beside_its_subject(snapshot: &Snapshot, folder: &str) -> bool {
    let Some(subject) = folder.trim_end_matches('s').strip_suffix("test") else { return false };
    let Some(bare) = subject.strip_suffix(['-', '_', '.']) else { return false };
    let has_folder = |start: &str| {
        let mut paths = snapshot.starting_with(start).map(|(_, file)| &file.path);
        paths.any(|path| !path.starts_with(folder) && path[bare.len()..].contains('/'))
    };
    !bare.is_empty() && (has_folder(subject) || has_folder(&format!("{bare}/")))
}
