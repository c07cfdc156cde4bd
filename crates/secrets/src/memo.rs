//! Keeps what masks have worked out, for as long as the project's secrets stay the same. A rescan
//! masks nearly the same texts as the scan before it.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use aho_corasick::AhoCorasick;
use lurcher_base::SourceFile;
use rustc_hash::FxHashMap;

use crate::code::Parameters;
use crate::mask::Likeness;

/// Snippets and messages are shorter than this, and what is longer seldom comes twice.
const LONGEST_TEXT: usize = 2000;
/// A long session would otherwise keep each line as it was at each keystroke.
const MOST_TEXTS: usize = 100_000;

type Spans = Vec<Range<usize>>;

/// All that is the same throughout a project.
#[derive(Default, PartialEq)]
pub struct Knowledge {
    /// What is hidden wherever it appears, without white space.
    pub values: Vec<(String, Likeness)>,
    pub parameters: Parameters,
}

#[derive(Default)]
pub struct Memo {
    pub known: Knowledge,
    pub finder: OnceLock<Option<AhoCorasick>>,
    /// By the path of the file that it is from, if any, and the text.
    texts: Mutex<FxHashMap<(Option<String>, String), Spans>>,
    /// What each file's own text gives away.
    pub own: Files,
    /// What each file holds that is hidden in any text.
    pub common: Files,
}

#[derive(Default)]
pub struct Files(Mutex<FxHashMap<String, (SourceFile, Spans)>>);

/// The memo of the last mask that was made.
#[derive(Default)]
pub struct Latest(Mutex<Arc<Memo>>);

impl Latest {
    pub fn under(&self, known: Knowledge) -> Arc<Memo> {
        let mut memo = locked(&self.0);
        if memo.known != known {
            *memo = Arc::new(Memo { known, ..Memo::default() });
        }
        memo.clone()
    }
}

impl Memo {
    pub fn of_text(&self, path: Option<&str>, text: &str, find: impl FnOnce() -> Spans) -> Spans {
        if text.len() > LONGEST_TEXT {
            return find();
        }
        let key = (path.map(str::to_owned), text.to_owned());
        if let Some(spans) = locked(&self.texts).get(&key) {
            return spans.clone();
        }
        let (spans, mut texts) = (find(), locked(&self.texts));
        if texts.len() >= MOST_TEXTS {
            texts.clear();
        }
        texts.insert(key, spans.clone());
        spans
    }
}

impl Files {
    pub fn get(&self, file: &SourceFile, find: impl FnOnce() -> Spans) -> Spans {
        if let Some((earlier, spans)) = locked(&self.0).get(&file.path)
            && is_same(earlier, file)
        {
            return spans.clone();
        }
        let spans = find();
        locked(&self.0).insert(file.path.clone(), (file.clone(), spans.clone()));
        spans
    }
}

/// Of two versions of one path.
pub fn is_same(a: &SourceFile, b: &SourceFile) -> bool {
    a.left_out == b.left_out && (Arc::ptr_eq(&a.text, &b.text) || a.text == b.text)
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
