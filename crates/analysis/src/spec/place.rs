//! Finds a key's place in a spec file, for a fault that shows only once all specs are read.

use lurcher_base::{Location, SourceFile, Span};
use toml::de::{DeTable, DeValue};

use super::{SpecError, SpecFile};

impl SpecFile {
    /// `keys` lead down from the top, and a number among them is a position in a list. It gives the
    /// place of the last one that is there.
    pub(super) fn locate(&self, keys: &[&str]) -> Location {
        let top = DeValue::Table(DeTable::parse_recoverable(&self.text).0.into_inner());
        let (mut value, mut start) = (&top, 0);
        for &key in keys {
            let position = key.parse::<usize>().ok();
            let Some(inner) = position.and_then(|at| value.get(at)).or(value.get(key)) else {
                break;
            };
            (value, start) = (inner.get_ref(), inner.span().start);
        }
        SourceFile::new(&self.path, &*self.text).locate(Span::new(start, start))
    }

    pub(super) fn fault(&self, keys: &[&str], message: impl std::fmt::Display) -> SpecError {
        let at = self.locate(keys);
        SpecError(format!("{}:{}:{}: {message}", self.path, at.line, at.column))
    }
}
