//! Changes to a snapshot's text, and how the changes of several patches combine.

use std::collections::BTreeMap;

use lurcher_base::{Author, Edit, FileId, Snapshot, SourceFile, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub file: FileId,
    pub span: Span,
    pub text: String,
    /// Brackets that the patch opens around `text`. Patches that open them at one place share one
    /// pair.
    pub brackets: Option<(&'static str, &'static str)>,
}

impl Change {
    /// New lines take the line end that the file uses there.
    pub fn new(id: FileId, file: &SourceFile, span: Span, text: impl Into<String>) -> Self {
        let mut text = text.into();
        let line = file.line_of(span.start).min(file.line_count().saturating_sub(1)).max(1);
        if file.text[file.line_span(line).end as usize..].starts_with('\r') {
            text = text.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        Self { file: id, span, text, brackets: None }
    }

    fn conflicts_with(&self, other: &Change) -> bool {
        self.file == other.file && overlap(self.span, other.span) && self != other
    }

    /// Less the text at either end that stays as it is.
    pub fn narrowed(mut self, file: &SourceFile) -> Self {
        let shared = |(old, new): (char, char)| (old == new).then_some(old.len_utf8());
        let old = file.slice(self.span);
        let start: usize = old.chars().zip(self.text.chars()).map_while(shared).sum();
        let end: usize = old[start..]
            .chars()
            .rev()
            .zip(self.text[start..].chars().rev())
            .map_while(shared)
            .sum();
        self.text = self.text[start..self.text.len() - end].to_owned();
        self.span = Span::new(self.span.start as usize + start, self.span.end as usize - end);
        self
    }
}

/// An empty span overlaps only one that lies on both sides of it.
pub fn overlap(a: Span, b: Span) -> bool {
    a.start < b.end && b.start < a.end
}

/// Whether they overlap, or one ends where the other starts.
pub fn touch(a: Span, b: Span) -> bool {
    a.start <= b.end && b.start <= a.end
}

/// A patch that has not been checked.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub author: Author,
    pub description: String,
    pub changes: Vec<Change>,
    pub released: Option<Released>,
    /// Those that a recipe replaces. They are all in its one file.
    pub calls: Vec<IntendedCall>,
}

/// A call that must resolve to a library's function afterwards.
#[derive(Clone, Debug)]
pub struct IntendedCall {
    /// What it replaces.
    pub at: Span,
    pub path: String,
}

/// A use of an import that a patch removes. Go and strict TypeScript refuse an import that nothing
/// uses.
#[derive(Clone, Debug)]
pub struct Released {
    pub name: String,
    pub at: Span,
    /// How many uses the file has.
    pub uses: usize,
    /// What to do once every use is gone. It replaces any other change to its span.
    pub removal: Change,
}

impl Proposal {
    pub fn by_engine(
        description: impl Into<String>,
        changes: Vec<Change>,
        released: Option<Released>,
    ) -> Self {
        Self {
            author: Author::Engine,
            description: description.into(),
            changes,
            released,
            calls: Vec::new(),
        }
    }

    /// Nothing if an edit lies outside today's files.
    pub fn of_edits(patch: &lurcher_base::Patch, snapshot: &Snapshot) -> Option<Self> {
        let change = |edit: &Edit| {
            let file = snapshot.find(&edit.location.file)?;
            let span = snapshot[file].exact_span_of(&edit.location)?;
            Some(Change { file, span, text: edit.text.clone(), brackets: None })
        };
        let changes = patch.edits.iter().map(change).collect::<Option<_>>()?;
        Some(Self {
            author: patch.author,
            description: patch.description.clone(),
            changes,
            released: None,
            calls: Vec::new(),
        })
    }

    pub fn conflicts_with(&self, other: &Proposal) -> bool {
        self.changes
            .iter()
            .any(|ours| other.changes.iter().any(|theirs| ours.conflicts_with(theirs)))
    }
}

/// The changes of patches that do not conflict: for each file, in order, and each as narrow as it
/// can be.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Changes(pub BTreeMap<FileId, Vec<Change>>);

impl Changes {
    pub fn of<'a>(proposals: impl IntoIterator<Item = &'a Proposal>, snapshot: &Snapshot) -> Self {
        let mut files: BTreeMap<FileId, Vec<Change>> = BTreeMap::new();
        let mut releases: BTreeMap<(FileId, Span), Vec<&Released>> = BTreeMap::new();
        for proposal in proposals {
            proposal
                .changes
                .iter()
                .for_each(|change| files.entry(change.file).or_default().push(change.clone()));
            if let Some(released) = &proposal.released {
                releases
                    .entry((released.removal.file, released.removal.span))
                    .or_default()
                    .push(released);
            }
        }
        for ((file, span), mut released) in releases {
            released.sort_by_key(|it| it.at);
            released.dedup_by_key(|it| it.at);
            let (Released { name, uses, removal, .. }, changes) =
                (released[0], files.entry(file).or_default());
            let needs_it = |change: &Change| {
                change.span != span
                    && (overlap(change.span, span) || words(&change.text).any(|word| word == name))
            };
            if released.len() == *uses && !changes.iter().any(needs_it) {
                changes.retain(|change| change.span != span);
                changes.push(removal.clone());
            }
        }
        Self(files.into_iter().map(|(id, changes)| (id, merged(changes, &snapshot[id]))).collect())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Change> {
        self.0.values().flatten()
    }

    pub fn in_file(&self, file: FileId) -> &[Change] {
        self.0.get(&file).map_or(&[], Vec::as_slice)
    }

    pub fn files(&self, snapshot: &Snapshot) -> Vec<SourceFile> {
        let edited = |(&id, changes): (&FileId, &Vec<Change>)| {
            SourceFile::new(&snapshot[id].path, applied(&snapshot[id].text, changes))
        };
        self.0.iter().map(edited).collect()
    }

    pub fn edits(&self, snapshot: &Snapshot) -> Vec<Edit> {
        self.iter()
            .map(|it| Edit { location: snapshot[it.file].locate(it.span), text: it.text.clone() })
            .collect()
    }

    /// Where a stretch of text is afterwards. It grows to hold any change that it touches.
    pub fn moved(&self, file: FileId, span: Span) -> Span {
        let (mut start, mut end, mut shift) = (i64::from(span.start), i64::from(span.end), 0);
        for change in self.in_file(file).iter().take_while(|change| change.span.start <= span.end) {
            let new_start = i64::from(change.span.start) + shift;
            shift += change.text.len() as i64 - change.span.range().len() as i64;
            start = if change.span.end < span.start {
                i64::from(span.start) + shift
            } else {
                start.min(new_start)
            };
            end = i64::from(span.end.max(change.span.end)) + shift;
        }
        Span::new(start as usize, end as usize)
    }
}

fn merged(mut changes: Vec<Change>, file: &SourceFile) -> Vec<Change> {
    changes.sort_by_key(|change| change.span);
    let merge = |at_one_place: &[Change]| {
        let mut texts: Vec<&str> = Vec::new();
        for change in at_one_place {
            if !texts.contains(&&*change.text) {
                texts.push(&change.text);
            }
        }
        let text = match at_one_place[0].brackets {
            Some((open, close)) => format!("{open}{}{close}", texts.join(", ")),
            None => texts.concat(),
        };
        Change { text, brackets: None, ..at_one_place[0] }.narrowed(file)
    };
    let merged = changes.chunk_by(|a, b| a.span == b.span && a.brackets == b.brackets).map(merge);
    merged.filter(|change| !change.text.is_empty() || !change.span.range().is_empty()).collect()
}

/// The changes are in order. `text` may be any view with the file's offsets.
pub fn applied(text: &str, changes: &[Change]) -> String {
    let (mut edited, mut done) = (String::with_capacity(text.len()), 0);
    for change in changes {
        edited.extend([&text[done..change.span.start as usize], &change.text]);
        done = change.span.end as usize;
    }
    edited + &text[done..]
}

/// The lines of a file that some changes touch, with a margin of lines on either side.
pub struct Excerpt<'a> {
    pub skipped_lines: usize,
    pub before: &'a str,
    pub after: String,
}

impl<'a> Excerpt<'a> {
    pub fn around(file: &'a SourceFile, changes: &[Change], margin: u32) -> Self {
        let span = changes.iter().map(|change| change.span).reduce(Span::to).unwrap_or_default();
        let first = file.line_of(span.start).saturating_sub(margin).max(1);
        let [start, end] = [first, file.line_of(span.end) + margin + 1]
            .map(|line| file.line_span(line).start as usize);
        let after = applied(&file.text[..end], changes).split_off(start);
        Self { skipped_lines: first as usize - 1, before: &file.text[start..end], after }
    }
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_word_part(character)).filter(|word| !word.is_empty())
}

pub fn is_word_part(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
