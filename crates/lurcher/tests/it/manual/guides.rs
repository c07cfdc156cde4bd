//! Follows the tutorial and the guide to specs as a reader would.
//!
//! A `console` block is commands with their output, in which `...` at a line's end stands for any
//! text. An `sh` block is set-up, which the test does in its own way. Any other block follows a
//! file's name and a colon: a `diff` is applied to that file, and the rest are added to it.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use super::{files_under, read};
use crate::support::{PROGRAM, Project, Ran, in_repository};

#[test]
fn the_guide_to_specs_gives_the_results_that_it_shows() {
    follow("docs/teaching.md", &Project::new(&[]));
}

#[test]
fn the_guide_to_own_rules_gives_the_results_that_it_shows() {
    follow("docs/own-rules.md", &Project::new(&[]));
}

#[test]
#[cfg(target_os = "linux")]
fn the_tutorial_gives_the_results_that_it_shows() {
    let project = Project::new(&[]);
    files_under("examples/petshop").iter().for_each(|(path, text)| project.write(path, text));
    project.git(&["init", "--initial-branch=main"]);
    project.git(&["config", "user.name", "Tests"]);
    project.git(&["config", "user.email", "tests@example.com"]);
    project.commit();
    follow("docs/tutorial.md", &project);
}

fn follow(page: &str, project: &Project) {
    let page = read(page);
    let parts: Vec<_> = page.split("```").collect();
    assert!(page.contains("```console"));
    for pair in parts.chunks_exact(2) {
        let file = || {
            let named =
                pair[0].trim_end().strip_suffix("`:").expect("the block follows a file's name");
            named.rsplit('`').next().unwrap()
        };
        match pair[1].split_once('\n').unwrap() {
            ("sh", _) => {}
            ("console", block) => run(project, block),
            ("diff", block) => {
                project.edit(file(), &lines_after("-", block), &lines_after("+", block))
            }
            (_, block) => project.write(
                file(),
                std::fs::read_to_string(project.path(file())).unwrap_or_default() + block,
            ),
        }
    }
}

fn lines_after(mark: &str, block: &str) -> String {
    block.split_inclusive('\n').filter_map(|line| line.strip_prefix(mark)).collect()
}

fn run(project: &Project, block: &str) {
    let commands = lines_after("$ ", block);
    let shown: String =
        block.split_inclusive('\n').filter(|line| !line.starts_with("$ ")).collect();
    let output = match commands.as_str() {
        "lurcher serve\n" => start_of_server(project),
        _ => Ran::of(shell(project).args(["-c", &format!("exec 2>&1\n{commands}")])).stdout,
    };
    // Columns may move with the widest cell.
    let squeezed = |text: &str| -> String {
        text.lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n")
            .collect()
    };
    let output = squeezed(&output);
    assert!(!shown.is_empty() || output.is_empty(), "{commands}printed:\n{output}");
    squeezed(&shown).split("...\n").fold(output.as_str(), |rest, lines| {
        rest.split_once(lines)
            .unwrap_or_else(|| panic!("{commands}lacks:\n{lines}\nin:\n{output}"))
            .1
    });
}

/// With lurcher on the PATH, and a virtual environment that has Flask.
fn shell(project: &Project) -> Command {
    let path = format!(
        "{}:{}",
        Path::new(PROGRAM).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut shell = project.command("sh");
    shell.env("PATH", path).env("VIRTUAL_ENV", in_repository("target/sandboxed/venv"));
    shell
}

/// What the server prints until it listens.
fn start_of_server(project: &Project) -> String {
    let command = "exec lurcher serve --listen 127.0.0.1:0 2>&1";
    let mut server = shell(project).args(["-c", command]).stdout(Stdio::piped()).spawn().unwrap();
    let mut reader = BufReader::new(server.stdout.take().unwrap());
    let mut output = String::new();
    while !output.contains("Listening") && reader.read_line(&mut output).unwrap() > 0 {}
    server.kill().unwrap();
    server.wait().unwrap();
    output
}
