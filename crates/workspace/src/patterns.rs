//! Lists of path patterns, written as in `.gitignore`.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::Error;

#[derive(Clone, Debug, Default)]
pub struct Patterns {
    /// Each list is matched alone, so that a `!` in one cannot undo another.
    lists: Vec<Gitignore>,
}

impl Patterns {
    pub fn new(patterns: &[impl AsRef<str>]) -> Result<Self, Error> {
        Self::default().and(patterns)
    }

    /// Also matches what another list matches.
    pub fn and(mut self, patterns: &[impl AsRef<str>]) -> Result<Self, Error> {
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        let mut last = "";
        let invalid = |pattern: &str, error| {
            let cause = match error {
                ignore::Error::Glob { err, .. } => err,
                other => other.to_string(),
            };
            Error::Pattern { pattern: pattern.to_owned(), cause }
        };
        for pattern in patterns {
            last = pattern.as_ref();
            // Shells complete a path as `./name`, which git's syntax would never match.
            let anchored = last.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(last);
            builder.add_line(None, anchored).map_err(|error| invalid(last, error))?;
        }
        if !patterns.is_empty() {
            self.lists.push(builder.build().map_err(|error| invalid(last, error))?);
        }
        Ok(self)
    }

    /// Whether a path from the root, or a folder above it, matches.
    pub fn matches(&self, path: &str, is_folder: bool) -> bool {
        let path = path.trim_start_matches('/');
        self.lists.iter().any(|list| list.matched_path_or_any_parents(path, is_folder).is_ignore())
    }
}
