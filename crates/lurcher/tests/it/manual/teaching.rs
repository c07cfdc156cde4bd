//! Follows the guide to specs as a reader would.
//!
//! A block after a line that ends in a file's name and a colon is added to that file. A `console` block is a command
//! and its output, in which `...` stands for any lines.

use super::read;
use crate::support::Project;

#[test]
fn the_guide_gives_the_results_that_it_shows() {
    let (page, project) = (read("docs/teaching.md").replace("\r\n", "\n"), Project::new(&[]));
    let parts: Vec<_> = page.split("```").collect();
    let mut commands = 0;
    for pair in parts.chunks_exact(2) {
        let (language, block) = pair[1].split_once('\n').unwrap();
        if language == "console" {
            run(&project, block);
            commands += 1;
        } else {
            let named = pair[0].trim_end().strip_suffix("`:").expect("a block is a command or follows a file's name");
            let path = named.rsplit('`').next().unwrap();
            project.write(path, std::fs::read_to_string(project.path(path)).unwrap_or_default() + block);
        }
    }
    assert!(commands > 0);
}

fn run(project: &Project, block: &str) {
    let (command, shown) = block.split_once('\n').unwrap();
    let ran = project.run(&command.strip_prefix("$ lurcher ").unwrap().split(' ').collect::<Vec<_>>());
    // Columns may move with the widest cell.
    let squeezed = |text: &str| -> String {
        text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
    };
    let output = squeezed(&ran.stdout);
    squeezed(shown).split("...\n").fold(output.as_str(), |rest, lines| {
        rest.split_once(lines).unwrap_or_else(|| panic!("{command}\nlacks:\n{lines}\nin:\n{output}{}", ran.stderr)).1
    });
}
