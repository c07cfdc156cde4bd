//! Runs the small programs in `programs/**/*.md`. `programs/README.md` gives their format.

mod marks;
mod rewrites;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};

use libtest_mimic::{Arguments, Failed, Trial};
use lurcher_analysis::{Analysis, Options, Project, STACK_BYTES, SpecFile, Specs, analyse};
use lurcher_base::{Snapshot, SourceFile};
use lurcher_ir::Module;

/// Gives every language a `source()` and a `sink(x)` that need no framework.
const TEST_SPEC: &str = r#"
language = "common"
source = [{ path = "source" }]
sink = [{ path = "sink", rule = "untrusted-data" }]
"#;

struct Program {
    files: Vec<SourceFile>,
    /// The rules that it breaks by the way, whose findings are not marked line by line.
    also_breaks: BTreeSet<String>,
}

fn main() {
    rayon::ThreadPoolBuilder::new()
        .stack_size(STACK_BYTES)
        .build_global()
        .expect("no pool exists yet");
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let built_in: Arc<[_]> = read_all(&root.join("../../specs"), Some("toml")).into();
    let (mut trials, mut programs) = (Vec::new(), Vec::new());
    for (path, page) in read_all(&root.join("tests/programs"), Some("md"))
        .into_iter()
        .filter(|(path, _)| path != "README.md")
    {
        for section in page.split("\n## ").skip(1) {
            let name = format!(
                "{}::{}",
                path.trim_end_matches(".md"),
                section.lines().next().unwrap_or_default()
            );
            let (program, built_in) = (
                Program { files: files_of(section), also_breaks: also_breaks(section) },
                built_in.clone(),
            );
            programs.push((name.clone(), program.files.clone()));
            trials.push(Trial::test(name, move || rayon::scope(|_| check(program, &built_in))));
        }
    }
    programs.extend(services(&root.join("../lurcher/tests/services")));
    trials.extend(rewrites::trials(programs, &built_in));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}

/// The flawed and the repaired service of each language.
fn services(root: &Path) -> Vec<(String, Vec<SourceFile>)> {
    let folders = walkdir::WalkDir::new(root).min_depth(2).max_depth(2).sort_by_file_name();
    let service = |folder: &Path| {
        let files =
            read_all(folder, None).into_iter().map(|(path, text)| SourceFile::new(path, text));
        (format!("services/{}", folder.strip_prefix(root).unwrap().display()), files.collect())
    };
    folders.into_iter().map(|folder| service(folder.unwrap().path())).collect()
}

/// Paths from the folder, and texts.
fn read_all(folder: &Path, extension: Option<&str>) -> Vec<(String, String)> {
    let entries = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let read = |path: std::path::PathBuf| {
        let name = path.strip_prefix(folder).unwrap().to_string_lossy().replace('\\', "/");
        (name, std::fs::read_to_string(&path).unwrap())
    };
    let is_wanted =
        |path: &Path| extension.is_none_or(|wanted| path.extension() == Some(wanted.as_ref()));
    entries.filter(|path| path.is_file() && is_wanted(path)).map(read).collect()
}

fn files_of(section: &str) -> Vec<SourceFile> {
    let parts: Vec<&str> = section.split("\n```").collect();
    let file = |pair: &[&str]| {
        let (language, code) = pair[1].split_once('\n').unwrap_or_default();
        let name = pair[0]
            .trim_end()
            .lines()
            .last()
            .and_then(|line| line.strip_prefix('`')?.strip_suffix("`:"));
        SourceFile::new(name.map_or(format!("app.{language}"), str::to_owned), format!("{code}\n"))
    };
    parts.chunks_exact(2).map(file).collect()
}

fn also_breaks(section: &str) -> BTreeSet<String> {
    let listed = section.lines().filter_map(|line| line.strip_prefix("Also breaks: "));
    listed.flat_map(|list| list.split(", ")).map(str::to_owned).collect()
}

fn check(program: Program, built_in: &[(String, String)]) -> Result<(), Failed> {
    let snapshot = Snapshot::new(program.files);
    let analysis = Engine::new(&snapshot, built_in)?.run(&snapshot)?;
    let faults = marks::compare(&snapshot, &analysis, &program.also_breaks);
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
}

/// Loading takes longer than most trials, and neighbouring trials need the same files.
fn load_specs(files: Vec<SpecFile>) -> Result<Arc<Specs>, Failed> {
    const KEPT: usize = 16;
    static RECENT: Mutex<Vec<(Vec<SpecFile>, Arc<Specs>)>> = Mutex::new(Vec::new());
    if let Some((_, specs)) = RECENT.lock().unwrap().iter().find(|(known, _)| *known == files) {
        return Ok(specs.clone());
    }
    // Not under the lock, since rayon may run another trial on this thread meanwhile.
    let specs = Arc::new(Specs::load(&files)?);
    let mut recent = RECENT.lock().unwrap();
    recent.insert(0, (files, specs.clone()));
    recent.truncate(KEPT);
    Ok(specs)
}

/// The specs and options that one program needs.
struct Engine {
    specs: Arc<Specs>,
    options: Options,
}

impl Engine {
    fn new(snapshot: &Snapshot, built_in: &[(String, String)]) -> Result<Self, Failed> {
        let folders: BTreeSet<&str> = snapshot
            .files()
            .iter()
            .filter_map(|file| Some(lurcher_syntax::lower(file)?.language))
            .flat_map(Specs::folders)
            .copied()
            .chain(["common"])
            .collect();
        let needed = built_in.iter().filter(|(path, _)| {
            path.split_once('/').is_some_and(|(folder, _)| folders.contains(folder))
        });
        let own = snapshot
            .files()
            .iter()
            .filter(|file| file.path.starts_with("specs/"))
            .map(|file| (&*file.path, &*file.text));
        let specs = needed
            .map(|(path, text)| (&**path, &**text))
            .chain(own)
            .chain([("test.toml", TEST_SPEC)]);
        let access = snapshot
            .get("access.toml")
            .map(|file| lurcher_base::parse_toml(&file.path, &file.text))
            .transpose()?;
        let options = Options {
            access: access.unwrap_or_default(),
            lists_checks: true,
            ..Options::default()
        };
        let specs = specs.map(|(path, text)| SpecFile { path: path.into(), text: text.into() });
        let specs = load_specs(specs.chain(options.access.spec()).collect())?;
        Ok(Self { specs, options })
    }

    /// Every file must parse.
    fn run(&self, snapshot: &Snapshot) -> Result<Analysis, Failed> {
        let mut modules = Vec::new();
        for file in snapshot.files() {
            let module = lurcher_syntax::lower(file);
            if let Some(module) = &module {
                lurcher_ir::validate(module, &file.text)?;
                if let Some(span) = module.skipped.first() {
                    return Err(format!(
                        "{}:{} does not parse",
                        file.path,
                        file.line_of(span.start)
                    )
                    .into());
                }
            }
            modules.push(module.map(Arc::new));
        }
        Ok(self.analyse(snapshot, &modules))
    }

    fn analyse(&self, snapshot: &Snapshot, modules: &[Option<Arc<Module>>]) -> Analysis {
        let settings: Vec<_> =
            snapshot.files().iter().map(|file| lurcher_syntax::config::read(file).into()).collect();
        analyse(Project { snapshot, modules, settings: &settings }, &self.specs, &self.options)
    }
}
