//! Recognises another project's library that was copied into a folder such as `lib`.
//!
//! Such a folder is as often the project's own, so each package or file in it is judged by itself,
//! and by more than one sign.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use lurcher_base::{Language, LeftOut, SourceFile, manifest_language};

use crate::left_out::{header, opening};

/// A shelf is a folder of one of these names, in which libraries may be kept.
const SHELVES: [&str; 11] = [
    "lib",
    "libs",
    "libraries",
    "vendor",
    "vendors",
    "external",
    "externals",
    "ext",
    "deps",
    "thirdparty",
    "third-party",
];
/// Beside the manifests, these list a repository's own packages.
const WORKSPACES: [&str; 5] =
    ["pnpm-workspace.yaml", "lerna.json", "go.work", "settings.gradle", "settings.gradle.kts"];
/// Beside this many proved copies, one sign is enough.
const MANY_COPIES: usize = 3;

/// A package or a single file that lies directly in a shelf.
struct Unit<'a> {
    /// Less any extension.
    name: &'a str,
    files: Vec<(usize, &'a SourceFile)>,
}

/// What the files outside every shelf say of the project.
struct Owner<'a> {
    /// In lower case, of its licence, its manifests and its notices of copyright.
    words: HashSet<String>,
    is_known: bool,
    manifests: Vec<&'a SourceFile>,
    /// The names by which its top-level folders and files are imported.
    modules: HashSet<&'a str>,
}

pub(crate) fn mark(files: &[SourceFile], reasons: &mut [Option<LeftOut>]) {
    let mut shelves: BTreeMap<&str, BTreeMap<&str, Unit>> = BTreeMap::new();
    for (index, file) in files.iter().enumerate() {
        let Some((shelf, entry)) = shelf_of(&file.path) else { continue };
        let is_file = file.folder() == shelf;
        let name = entry.rsplit_once('.').filter(|_| is_file).map_or(entry, |(stem, _)| stem);
        let unit = shelves.entry(shelf).or_default().entry(entry);
        unit.or_insert(Unit { name, files: Vec::new() }).files.push((index, file));
    }
    let owner = LazyCell::new(|| Owner::of(files));
    for (shelf, units) in shelves {
        let installed: HashSet<_> = units.values().flat_map(Unit::installed).collect();
        // In a package, `lib/stripe.py` is the project's wrapper of that library.
        let is_package = units.contains_key("__init__.py");
        let (mut proved, mut likely) = (Vec::new(), Vec::new());
        for (entry, unit) in &units {
            if installed.contains(entry) {
                proved.push(unit);
                continue;
            }
            let holders = unit.holders();
            let is_python = unit.files.iter().any(|it| it.1.language == Some(Language::Python));
            let is_required = is_python && !is_package && owner.requires(unit.name);
            let is_foreign = !holders.is_empty()
                && owner.is_known
                && !holders.iter().any(|it| owner.words.contains(it));
            if !(is_foreign || is_required) || owner.builds(shelf, unit) || unit.uses(&owner, shelf)
            {
                continue;
            }
            let is_released = unit.has_version() || (is_foreign && unit.has_licence());
            if is_released { &mut proved } else { &mut likely }.push(unit);
        }
        if proved.len() >= MANY_COPIES {
            proved.extend(likely);
        }
        for (index, _) in proved.into_iter().flat_map(|unit| &unit.files) {
            reasons[*index] = Some(LeftOut::Vendored);
        }
    }
}

/// The outermost shelf on a path, and the name of what lies directly in it.
fn shelf_of(path: &str) -> Option<(&str, &str)> {
    let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    let shelf = folders.find(|it| SHELVES.contains(&it.rsplit('/').next().unwrap_or(it)))?;
    Some((shelf, path[shelf.len() + 1..].split('/').next()?))
}

impl<'a> Unit<'a> {
    /// If it is pip's record of an installation, the entries of the shelf that it lists.
    fn installed(&self) -> impl Iterator<Item = &'a str> {
        let records = self.files.iter().filter(|it| it.1.path.ends_with(".dist-info/RECORD"));
        records.flat_map(|(_, record)| {
            record.text.lines().filter_map(|it| it.split(['/', ',']).next())
        })
    }

    /// The first name in each notice of copyright or authorship.
    fn holders(&self) -> HashSet<String> {
        let signed = self.files.iter().filter(|it| it.1.language.is_some() || is_licence(it.1));
        let first_name = |notice: String| {
            words(&notice).find(|word| word.len() > 2 && word != "the" && word != "copyright")
        };
        signed.flat_map(|(_, file)| notices(file)).filter_map(first_name).collect()
    }

    fn has_licence(&self) -> bool {
        self.files.iter().any(|(_, file)| is_licence(file))
    }

    fn has_version(&self) -> bool {
        self.files.iter().any(|(_, file)| match file.language {
            Some(Language::Python) => file.text.lines().any(|it| it.starts_with("__version__")),
            Some(Language::Php)
                if file.text.contains("@version") || file.text.contains("const VERSION") =>
            {
                true
            }
            Some(_) => header(file).split_whitespace().any(is_release),
            None => file.name() == "package.json" && file.text.contains("\"version\""),
        })
    }

    /// A library knows nothing of the project that copied it.
    fn uses(&self, owner: &Owner, shelf: &str) -> bool {
        self.files.iter().any(|(_, file)| match file.language {
            Some(Language::Python) => file.text.lines().any(|line| {
                let module = line.strip_prefix("from ").or(line.strip_prefix("import "));
                let module = module.and_then(|it| it.split(['.', ' ', ',']).next());
                module.is_some_and(|it| it != self.name && owner.modules.contains(it))
            }),
            Some(Language::JavaScript | Language::TypeScript) => {
                let way_out = "../".repeat(file.path[shelf.len()..].matches('/').count());
                let starts = ["from '", "from \"", "require('", "require(\""];
                starts.iter().any(|start| file.text.contains(&format!("{start}{way_out}")))
            }
            _ => false,
        })
    }
}

impl<'a> Owner<'a> {
    fn of(files: &'a [SourceFile]) -> Self {
        let mut owner = Self {
            words: HashSet::new(),
            is_known: false,
            manifests: Vec::new(),
            modules: HashSet::new(),
        };
        let mut has_code = false;
        for file in files.iter().filter(|it| shelf_of(&it.path).is_none()) {
            let name = file.name();
            let is_manifest = manifest_language(name).is_some() || WORKSPACES.contains(&name);
            let is_its_licence = is_licence(file) && file.folder().is_empty();
            if is_manifest || is_its_licence {
                // What it requires is no part of who it is.
                let own = Some(&*file.text).filter(|_| !name.starts_with("requirements"));
                owner.words.extend(own.into_iter().flat_map(words));
                owner.is_known |= is_its_licence;
            }
            if is_manifest || name.starts_with("requirements") {
                owner.manifests.push(file);
            } else if file.language.is_some() {
                has_code = true;
                for notice in notices(file) {
                    owner.is_known = true;
                    owner.words.extend(words(&notice));
                }
            }
            if file.language == Some(Language::Python) {
                owner.modules.extend(file.path.split(['/', '.']).next());
            }
        }
        // With no code outside, the shelf is the project.
        owner.is_known &= has_code;
        owner
    }

    /// Whether pip is told to fetch a package of this name.
    fn requires(&self, name: &str) -> bool {
        let name = Vec::from_iter(words(name));
        let lists = self.manifests.iter().filter(|it| it.name().starts_with("requirements"));
        lists.flat_map(|it| it.text.lines()).filter_map(|it| it.split_once("==")).any(
            |(package, _)| {
                let mut package = Vec::from_iter(words(package));
                package.retain(|word| word != "python");
                package == name || package.concat() == format!("py{}", name.concat())
            },
        )
    }

    /// Whether a manifest takes the unit, or the whole shelf, for the project's own source.
    fn builds(&self, shelf: &str, unit: &Unit) -> bool {
        self.manifests.iter().any(|manifest| {
            let Some(path) = shelf.strip_prefix(manifest.folder()) else { return false };
            let path = path.trim_start_matches('/');
            let mentions =
                manifest.text.split(|it: char| it.is_whitespace() || "\"'<>=,".contains(it));
            mentions.filter_map(|it| it.trim_start_matches("./").strip_prefix(path)).any(|rest| {
                let entry = rest.strip_prefix('/').map(|it| it.split(['/', '.']).next());
                rest.is_empty()
                    || entry
                        .flatten()
                        .is_some_and(|it| matches!(it, "" | "*" | "**") || it == unit.name)
            })
        })
    }
}

/// What follows each mark of copyright or authorship at the start of a file.
fn notices(file: &SourceFile) -> impl Iterator<Item = String> {
    opening(file).lines().filter_map(|line| {
        let line = line.trim_start_matches(|it: char| it.is_whitespace() || "/*!#:".contains(it));
        let line = line.to_lowercase();
        let author = ["__author__", "@author"].iter().find_map(|mark| line.strip_prefix(mark));
        // The text of a licence speaks of copyright too, with no year.
        let notice = ["copyright", "(c)", "©"].iter().find_map(|mark| line.split_once(mark));
        let notice = notice.map(|it| it.1).filter(|it| it.contains("19") || it.contains("20"));
        author.or(notice).map(str::to_owned)
    })
}

fn is_licence(file: &SourceFile) -> bool {
    let name = file.name().to_ascii_lowercase();
    file.language.is_none()
        && ["license", "licence", "copying"].iter().any(|it| name.starts_with(it))
}

/// Such as `v2.1` or `2.1.0`. The `2.0` of a licence is not one.
fn is_release(word: &str) -> bool {
    let parts =
        Vec::from_iter(word.trim_start_matches('v').trim_end_matches([',', '.']).split('.'));
    let is_numbered = parts.iter().all(|it| it.parse::<u8>().is_ok());
    is_numbered && parts.len() >= if word.starts_with('v') { 2 } else { 3 }
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|it: char| !it.is_alphanumeric());
    words.filter(|it| it.contains(char::is_alphabetic)).map(str::to_lowercase)
}
