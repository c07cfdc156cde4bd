//! One masked view of a project, built a file at a time as the tools ask for it.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use lurcher_base::{CodeMap, FileId, LeftOut, Name, Route, Snapshot, SourceFile, Span};
use lurcher_imports::Imports;
use lurcher_secrets::Mask;
use memchr::memmem::Finder;
use rayon::prelude::*;

use crate::index::{Calls, Definers, Names};
use crate::navigation::{self, Outline};
use crate::suggest;

/// A snapshot, with what a scan found out about it.
#[derive(Clone, Default)]
pub struct Project {
    pub snapshot: Arc<Snapshot>,
    pub code_map: CodeMap,
    pub routes: Vec<Route>,
    pub mask: Arc<Mask>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comments {
    /// Replaced by spaces, so that lines and offsets stay.
    Blanked,
    Kept,
}

/// No initialiser here runs rayon work, so the tools may be called from rayon's own threads.
#[derive(Default)]
struct Derived {
    /// It depends on the file's text alone, so later snapshots share it.
    outline: Arc<OnceLock<Outline>>,
    /// None if it is the file itself.
    view: OnceLock<Option<SourceFile>>,
    import_targets: OnceLock<Vec<Arc<[FileId]>>>,
}

/// A project's view and the tools that read it. Making one reads no file; threads share it.
pub struct Browser {
    pub(crate) project: Project,
    pub(crate) comments: Comments,
    derived: Vec<Derived>,
    pub(crate) imports: OnceLock<Imports>,
    /// Only once every file is parsed.
    names: OnceLock<Names>,
    calls: OnceLock<Calls>,
    definers: OnceLock<Definers>,
}

impl Browser {
    pub fn new(mut project: Project, comments: Comments) -> Self {
        // A use is found by the end of its last name.
        project.code_map.uses.sort_by_key(|used| (used.site.file, used.site.span.end));
        project.code_map.imports.sort_by_key(|edge| edge.site);
        let derived = project.snapshot.files().iter().map(|_| Derived::default()).collect();
        Self {
            project,
            comments,
            derived,
            imports: OnceLock::new(),
            names: OnceLock::new(),
            calls: OnceLock::new(),
            definers: OnceLock::new(),
        }
    }

    /// The browser of a later snapshot. Files that have not changed are not parsed again.
    pub fn updated(&self, project: Project) -> Self {
        let mut next = Self::new(project, self.comments);
        for (file, derived) in next.project.snapshot.files().iter().zip(&mut next.derived) {
            if let Some(earlier) =
                self.snapshot().find(&file.path).filter(|&id| self.snapshot()[id].text == file.text)
            {
                derived.outline = self.derived[earlier.index()].outline.clone();
            }
        }
        next
    }

    /// Does now, on this thread, what later calls would wait for. It stops early once `is_wanted`
    /// is false.
    pub fn warm_up(&self, is_wanted: impl Fn() -> bool) {
        self.snapshot().iter().take_while(|_| is_wanted()).for_each(|(id, _)| self.prepare(id));
        if is_wanted() {
            self.index();
        }
    }

    /// Does what is left of the warm-up on all cores, so that one call waits and not each of the
    /// next dozen.
    pub fn finish_warm_up(&self) {
        if self.names.get().is_none() {
            self.navigable().for_each(|id| self.prepare(id));
            self.index();
        }
    }

    /// Does on all cores what `Links` would wait for. Tests and copied libraries stay unparsed, and
    /// may be most of a tree.
    pub fn index_product(&self) {
        if self.definers.get().is_none() {
            let files = self.navigable().filter(|&id| is_product(&self.snapshot()[id]));
            let outlines: Vec<_> = files.map(|id| (id, self.outline(id))).collect();
            self.definers.get_or_init(|| Definers::new(&outlines));
        }
    }

    fn prepare(&self, id: FileId) {
        self.view(id);
        if self.snapshot()[id].is_navigable() {
            self.import_targets(id);
        }
    }

    fn index(&self) {
        self.calls();
        self.names.get_or_init(|| {
            let mut names = Names::default();
            for (id, _) in self.snapshot().iter().filter(|(_, file)| file.is_navigable()) {
                names.add(id, self.outline(id));
            }
            names
        });
    }

    pub(crate) fn calls(&self) -> &Calls {
        self.calls.get_or_init(|| Calls::new(&self.project.code_map.uses))
    }

    /// A file as the tools show it, with the same lines and offsets as the original.
    pub fn file(&self, path: &str) -> Option<&SourceFile> {
        self.snapshot().find(path).map(|id| self.view(id))
    }

    /// The file that a model or client means by a path, or what to tell it. Only the snapshot is
    /// ever consulted.
    pub fn find_file(&self, path: &str) -> Result<FileId, String> {
        let snapshot = self.snapshot();
        let plain = plain_path(path);
        if let Some(id) = snapshot.find(path).or_else(|| snapshot.find(&plain)) {
            return Ok(id);
        }
        if plain.split('/').any(|part| part == "..") {
            return Err(format!(
                "`{path}` may leave the project. Give a path from its root, without `..`."
            ));
        }
        let folder = format!("{plain}/");
        if plain.is_empty() || snapshot.files().iter().any(|file| file.path.starts_with(&folder)) {
            return Err(format!("`{path}` is a folder. get_project_structure lists it."));
        }
        let name = plain.rsplit('/').next().unwrap_or_default();
        let names = suggest::nearest(name, snapshot.files().iter().map(SourceFile::name));
        let rank = |file: &SourceFile| {
            let place = names.iter().position(|near| *near == file.name())?;
            let shared = file
                .path
                .split('/')
                .filter(|part| plain.split('/').any(|given| given == *part))
                .count();
            Some((std::cmp::Reverse(shared), place))
        };
        let mut near: Vec<_> =
            snapshot.files().iter().filter_map(|file| Some((rank(file)?, &*file.path))).collect();
        near.sort_unstable();
        let advice = suggest::sentence(near.into_iter().map(|(_, path)| path));
        Err(format!(
            "No text file `{path}` in the project (ignored files and links are left out).{advice}"
        ))
    }

    /// Any other text, with the project's secrets masked.
    pub fn mask(&self, text: &str) -> String {
        self.project.mask.text(text).into_owned()
    }

    pub fn routes(&self) -> &[Route] {
        &self.project.routes
    }

    pub(crate) fn snapshot(&self) -> &Snapshot {
        &self.project.snapshot
    }

    pub(crate) fn view(&self, id: FileId) -> &SourceFile {
        let file = &self.snapshot()[id];
        let build = || {
            let masked = self.project.mask.file(file);
            let comments = if self.comments == Comments::Blanked {
                &self.outline(id).comments[..]
            } else {
                &[]
            };
            if comments.is_empty() && matches!(masked, Cow::Borrowed(_)) {
                return None;
            }
            let mut view = SourceFile::new(&file.path, blanked(masked.into_owned(), comments));
            view.left_out = file.left_out;
            Some(view)
        };
        self.derived[id.index()].view.get_or_init(build).as_ref().unwrap_or(file)
    }

    pub(crate) fn outline(&self, id: FileId) -> &Outline {
        self.derived[id.index()].outline.get_or_init(|| navigation::outline(&self.snapshot()[id]))
    }

    /// For each import of the file's outline, the project's files that it brings in.
    pub(crate) fn import_targets(&self, id: FileId) -> &[Arc<[FileId]>] {
        self.derived[id.index()].import_targets.get_or_init(|| self.resolve_imports(id))
    }

    /// The files that are read for symbols, in parallel.
    pub(crate) fn navigable(&self) -> impl ParallelIterator<Item = FileId> {
        let files = self.snapshot().files().par_iter().enumerate();
        files.filter(|(_, file)| file.is_navigable()).map(|(index, _)| FileId(index as u32))
    }

    pub(crate) fn outlines(&self) -> Vec<(FileId, &Outline)> {
        self.navigable().map(|id| (id, self.outline(id))).collect()
    }

    /// The outlines that may define a name, outside tests and copied libraries.
    pub(crate) fn product_outlines_with(&self, name: Name) -> Vec<(FileId, &Outline)> {
        let Some(definers) = self.definers.get() else {
            let mut outlines = self.outlines_with(name);
            outlines.retain(|(id, _)| is_product(&self.snapshot()[*id]));
            return outlines;
        };
        definers.of(name).iter().map(|&id| (id, self.outline(id))).collect()
    }

    /// The outlines that may hold a name. A file is parsed only if its text does.
    pub(crate) fn outlines_with(&self, name: Name) -> Vec<(FileId, &Outline)> {
        if let Some(names) = self.names.get() {
            return names.files_with(name).into_iter().map(|id| (id, self.outline(id))).collect();
        }
        let finder = Finder::new(name.as_bytes());
        let is_parsed = |id: FileId| self.derived[id.index()].outline.get().is_some();
        let may_hold = |&id: &FileId| {
            is_parsed(id) || finder.find(self.snapshot()[id].text.as_bytes()).is_some()
        };
        self.navigable().filter(may_hold).map(|id| (id, self.outline(id))).collect()
    }
}

fn is_product(file: &SourceFile) -> bool {
    !matches!(file.left_out, Some(LeftOut::Test | LeftOut::Vendored))
}

/// With spaces for comments, so that lines and offsets stay.
pub fn blanked(text: String, comments: &[Span]) -> String {
    let mut bytes = text.into_bytes();
    for comment in comments {
        let inside = bytes.get_mut(comment.range()).into_iter().flatten();
        inside.filter(|byte| !matches!(byte, b'\n' | b'\r')).for_each(|byte| *byte = b' ');
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// With `/` between names, and no `.` or empty ones.
pub fn plain_path(path: &str) -> String {
    path.trim()
        .split(['/', '\\'])
        .filter(|part| !matches!(*part, "" | "."))
        .collect::<Vec<_>>()
        .join("/")
}
