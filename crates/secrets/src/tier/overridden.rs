//! Values in a Python module of settings that every deployed module replaces.

use lurcher_base::{Language, SourceFile};

use super::Secret;
use super::material::{Project, has_word, stem};
use crate::outline;

/// One that is replaced only in a branch or a `try` is still what production falls back to.
pub fn proof(secret: &Secret, project: &Project) -> Option<&'static str> {
    let (file, name) = (secret.file, outline::key(secret.file.line(secret.line)).trim_end());
    let is_setting =
        !name.is_empty() && name.bytes().all(|it| it.is_ascii_uppercase() || it == b'_');
    let is_used_here = || file.text.lines().filter(|it| has_word(it, name)).count() > 1;
    if file.language != Some(Language::Python) || !is_setting || is_used_here() {
        return None;
    }
    let module = stem(file);
    let (dotted, star) =
        (format!("{}.{module}", file.folder().rsplit('/').next()?), format!(".{module} import *"));
    let replaces = |user: &&SourceFile| {
        let after = user.text.split_once(&star).map_or("", |(_, after)| after);
        let first =
            after.lines().find(|it| has_word(it, name) && !outline::is_blank_or_comment(it));
        // The old value may be the new one's default.
        let uses =
            after.match_indices(name).filter(|(at, _)| !after[..*at].ends_with(['"', '\'', '_']));
        first.is_some_and(|it| outline::key(it).trim_end() == name) && uses.count() == 1
    };
    let uses_it = |it: &&SourceFile| {
        let is_beside = it.folder() == file.folder()
            && it.text.lines().any(|it| it.contains("import ") && has_word(it, module));
        it.language == Some(Language::Python)
            && it.path != file.path
            && (is_beside || has_word(&it.text, &dotted))
    };
    let users = Vec::from_iter(project.live().iter().copied().filter(uses_it));
    let is_started = || project.start_up().iter().any(|it| has_word(it, &dotted));
    // A module for development is not live, but is what a careless deployment starts with.
    let is_fallen_back_to = || {
        let mut others = project.snapshot.starting_with(file.folder()).map(|(_, it)| it);
        others.any(|it| {
            it.text.contains(&star) && !replaces(&it) && project.standing(it).is_deployed()
        })
    };
    (!users.is_empty() && users.iter().all(replaces) && !is_started() && !is_fallen_back_to())
        .then_some("Every deployed module that takes these settings replaces it.")
}
