//! Tells a project's own code from vendored, generated and minified code.
//!
//! Each rule errs towards analysing: a name that a product could use for a feature is never enough
//! alone.

use std::collections::HashSet;

use lurcher_base::{Language, LeftOut, SourceFile, folders_up};
use rayon::prelude::*;

use crate::{PerFile, Selection, copies, join, php_libraries, test_code};

const PACKAGE_FOLDERS: [&str; 18] = [
    "node_modules",
    "bower_components",
    "jspm_packages",
    "site-packages",
    "dist-packages",
    "__pycache__",
    "__pypackages__",
    ".angular",
    ".gradle",
    ".mypy_cache",
    ".next",
    ".nox",
    ".nuxt",
    ".pnpm-store",
    ".svelte-kit",
    ".terraform",
    ".tox",
    ".yarn",
];
const VENDOR_FOLDERS: [&str; 4] = ["third_party", "3rdparty", "_vendor", "vendored"];
const ASSET_FOLDERS: [&str; 7] =
    ["static", "staticfiles", "public", "assets", "webapp", "wwwroot", "www"];
const ASSET_LIBRARY_FOLDERS: [&str; 7] =
    ["vendor", "vendors", "lib", "libs", "plugins", "third-party", "webjars"];

/// A folder that a build writes, and the manifests of the builds that write it.
const BUILD_OUTPUT: [(&str, &[&str]); 3] = [
    ("dist", &["package.json"]),
    ("target", &["pom.xml", "Cargo.toml"]),
    ("build", &["build.gradle", "build.gradle.kts", "setup.py"]),
];
const LOCK_FILES: [&str; 5] =
    ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "go.sum", "gradle.lockfile"];
const GENERATED_SUFFIXES: [&str; 6] =
    [".lock", ".js.map", ".css.map", "_pb2.py", "_pb2_grpc.py", ".pb.go"];
/// What webpack, Rollup and esbuild write into a bundle to load its modules.
const BUNDLER_RUNTIMES: [&str; 4] = [
    "function __webpack_require__(",
    "function createCommonjsModule(",
    "var commonjsGlobal = typeof ",
    "var __commonJS = ",
];

/// Formatters wrap near 100 columns, and minifiers at 500 or never.
const MINIFIED_LINE_BYTES: usize = 400;

/// Whether a folder is one that a package manager or a cache filled. `has` tells what is directly
/// in it.
pub(crate) fn holds_dependencies(path: &str, is_tracked: bool, has: impl Fn(&str) -> bool) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    // `python -m venv .` makes the project itself an environment, so the folder must hold no
    // manifest.
    let is_environment = || has("pyvenv.cfg") && !has("requirements.txt") && !has("pyproject.toml");
    // One committed marker must not hide a folder of source.
    let is_marked =
        || !is_tracked && (has("CACHEDIR.TAG") || has("conda-meta") || is_environment());
    let is_vendor_folder = || name == "vendor" && (has("modules.txt") || has("autoload.php"));
    !path.is_empty() && (PACKAGE_FOLDERS.contains(&name) || is_vendor_folder() || is_marked())
}

/// What each file looks like by itself.
pub(crate) type Looks = PerFile<Option<LeftOut>>;

pub(crate) fn mark(files: &mut [SourceFile], selection: &Selection, looks: &Looks) {
    let paths: HashSet<&str> = files.iter().map(|file| file.path.as_str()).collect();
    let has_python = paths.iter().any(|path| path.ends_with("/encodings/__init__.py"));
    let reason = |file: &SourceFile| match *looks.get(file, || look(file)) {
        _ if has_python && is_in_standard_library(file, &paths) => Some(LeftOut::Vendored),
        None | Some(LeftOut::Minified) if is_build_output(file, &paths) => Some(LeftOut::Generated),
        look => look,
    };
    let mut reasons: Vec<_> = files.par_iter().map(reason).collect();
    php_libraries::mark(files, &mut reasons);
    copies::mark(files, &mut reasons);
    test_code::spread_through_folders(files, &mut reasons);
    files.par_iter_mut().zip(reasons).for_each(|(file, reason)| {
        file.left_out = match selection.exclude.matches(&file.path, false) {
            true => Some(LeftOut::Excluded),
            false => reason.filter(|_| {
                !selection.required.contains(&file.path)
                    && !selection.include.matches(&file.path, false)
            }),
        };
    });
}

fn look(file: &SourceFile) -> Option<LeftOut> {
    if is_vendored(file) {
        Some(LeftOut::Vendored)
    } else if test_code::is_test(file) {
        Some(LeftOut::Test)
    } else if is_generated(file) {
        Some(LeftOut::Generated)
    } else {
        is_minified(file).then_some(LeftOut::Minified)
    }
}

/// Whether it is part of a copy of Python, which a program for Windows often brings along.
fn is_in_standard_library(file: &SourceFile, paths: &HashSet<&str>) -> bool {
    let holds_it = |folder: &str| {
        ["os.py", "encodings/__init__.py"].iter().all(|it| paths.contains(&*join(folder, it)))
    };
    file.language == Some(Language::Python)
        && folders_up(file.folder()).any(|folder| !folder.is_empty() && holds_it(folder))
}

fn is_vendored(file: &SourceFile) -> bool {
    let folders = || file.folder().split('/');
    let is_script = file.language == Some(Language::JavaScript);
    let among_assets = || folders().skip_while(|name| !ASSET_FOLDERS.contains(name));
    let is_release =
        |name: &str| name.rsplit_once(['-', '@']).is_some_and(|(_, version)| has_version(version));
    folders().any(|name| VENDOR_FOLDERS.contains(&name))
        || is_script && file.folder().starts_with("vendor/")
        || file.language == Some(Language::Ruby) && is_installed_by_bundler(file.folder())
        || file.language == Some(Language::Php) && is_installed_by_composer(file.folder())
        || among_assets().any(is_release)
        || (is_script || file.language.is_none())
            && among_assets().any(|name| ASSET_LIBRARY_FOLDERS.contains(&name))
        || is_script && among_assets().next().is_some() && has_library_banner(file)
}

fn is_installed_by_bundler(folder: &str) -> bool {
    let parts: Vec<_> = folder.split('/').collect();
    parts.windows(2).any(|it| matches!(it, ["vendor", "bundle" | "cache" | "gems" | "ruby"]))
}

/// Composer puts each package in `vendor/OWNER/NAME`. Published views and the like keep that layout
/// under a project's own `resources`, and an application may have a part for its vendors.
fn is_installed_by_composer(folder: &str) -> bool {
    let mut parts = folder.split('/');
    let is_own = |name: &str| matches!(name, "resources" | "views" | "app" | "src");
    parts.find(|&name| name == "vendor" || is_own(name)) == Some("vendor") && parts.count() >= 2
}

fn has_version(text: &str) -> bool {
    text.as_bytes()
        .windows(3)
        .any(|it| it[0].is_ascii_digit() && it[1] == b'.' && it[2].is_ascii_digit())
}

/// Released libraries open with a comment that minifiers keep, or that gives a version and a
/// licence.
fn has_library_banner(file: &SourceFile) -> bool {
    let header = header(file);
    header.starts_with("/*!")
        || has_version(&header) && header.contains("license") && header.contains("http")
}

fn is_generated(file: &SourceFile) -> bool {
    let name = file.name();
    if LOCK_FILES.contains(&name) || GENERATED_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
    {
        return true;
    }
    if file.language.is_none() {
        return false;
    }
    if file.language == Some(Language::JavaScript) && is_bundle(&file.text) {
        return true;
    }
    // A project template also says "generated by", and its files are then edited: so look for the
    // warning too.
    let header = header(file);
    header.contains("@generated")
        || header.contains("<auto-generated")
        || header.starts_with("# generated by django ") && file.folder().ends_with("migrations")
        || header.contains("generated")
            && ["do not edit", "do not modify"].iter().any(|words| header.contains(words))
}

/// A build script may quote a runtime, so it counts only where it starts a line.
fn is_bundle(text: &str) -> bool {
    let starts_line =
        |at: usize| text[..at].trim_end_matches([' ', '\t', '/', '*']).ends_with('\n');
    BUNDLER_RUNTIMES.iter().any(|it| text.match_indices(it).any(|(at, _)| starts_line(at)))
}

fn is_build_output(file: &SourceFile, paths: &HashSet<&str>) -> bool {
    file.path.match_indices('/').any(|(end, _)| {
        let (parent, name) = file.path[..end].rsplit_once('/').unwrap_or(("", &file.path[..end]));
        let manifests = BUILD_OUTPUT
            .iter()
            .filter(|(folder, _)| *folder == name)
            .flat_map(|(_, manifests)| *manifests);
        manifests.into_iter().any(|manifest| paths.contains(join(parent, manifest).as_str()))
    })
}

fn is_minified(file: &SourceFile) -> bool {
    let name = file.name().to_ascii_lowercase();
    if [".min.js", "-min.js", ".min.mjs", ".min.css"].iter().any(|suffix| name.ends_with(suffix)) {
        return true;
    }
    // Long lines of code, not of data: a written file may well hold an image or a key on one line.
    let is_packed = |line: &&str| {
        line.len() > MINIFIED_LINE_BYTES && line.matches([';', '(']).count() > line.len() / 100
    };
    file.language == Some(Language::JavaScript)
        && file.text.len() > 4 * MINIFIED_LINE_BYTES
        && file.text.lines().filter(is_packed).map(str::len).sum::<usize>() > file.text.len() / 2
}

/// The start of a file, as far as a notice of copyright or version may stand.
pub(crate) fn opening(file: &SourceFile) -> &str {
    const BYTES: usize = 2000;
    &file.text[..file.text.floor_char_boundary(BYTES)]
}

/// The comment lines that open a file, in lower case.
pub(crate) fn header(file: &SourceFile) -> String {
    let is_comment = |line: &&str| {
        line.is_empty() || ["/", "*", "#", "<!--", "<?xml"].iter().any(|it| line.starts_with(it))
    };
    let lines: Vec<_> =
        opening(file).trim_start().lines().map(str::trim).take_while(is_comment).collect();
    lines.join("\n").to_ascii_lowercase()
}
