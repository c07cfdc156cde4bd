//! Keeps what was worked out from a file's text, so that a rescan repeats it only for edited files.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lurcher_base::SourceFile;

/// By path, with the text that each was made from.
type Entries<T> = HashMap<String, (Arc<str>, Arc<T>)>;

/// Its clones share their entries.
#[derive(Debug)]
pub struct PerFile<T>(Arc<Mutex<Entries<T>>>);

impl<T> PerFile<T> {
    /// `make` may depend on nothing but the file's path and text.
    pub fn get(&self, file: &SourceFile, make: impl FnOnce() -> T) -> Arc<T> {
        self.get_if(file, |_| true, make)
    }

    /// `holds` says whether all else that an earlier value depended on is the same.
    pub fn get_if(
        &self,
        file: &SourceFile,
        holds: impl FnOnce(&T) -> bool,
        make: impl FnOnce() -> T,
    ) -> Arc<T> {
        let earlier = self.entries().get(&file.path).cloned();
        let value = match earlier.filter(|(_, value)| holds(value)) {
            Some((text, value)) if Arc::ptr_eq(&text, &file.text) => return value,
            Some((text, value)) if text == file.text => value,
            _ => Arc::new(make()),
        };
        self.entries().insert(file.path.clone(), (file.text.clone(), value.clone()));
        value
    }

    fn entries(&self) -> MutexGuard<'_, Entries<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Clone for PerFile<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Default for PerFile<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}
