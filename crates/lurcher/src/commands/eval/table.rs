//! Reads a table of real flaws: for each, a repository with a commit that has it and one that fixes
//! it.

use std::ops::RangeInclusive;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use lurcher_workspace::Commit;

use super::set::{Files, Label};

const COLUMNS: [&str; 7] = ["id", "repo", "flawed", "fixed", "cwes", "kind", "places"];

pub struct Flaw {
    pub id: String,
    pub repository: String,
    pub kind: String,
    pub summary: String,
    commits: [String; 2],
    cwes: Vec<u32>,
    /// In the flawed commit.
    places: Vec<(String, RangeInclusive<u32>)>,
}

/// The file is tab-separated, with a heading. Columns that it does not know are passed over.
pub fn load(path: &Path) -> Result<Vec<Flaw>> {
    let text = lurcher_workspace::read_text(path)?;
    let mut rows = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    let heading: Vec<_> = rows.next().unwrap_or_default().1.split('\t').map(str::trim).collect();
    for column in COLUMNS {
        ensure!(
            heading.contains(&column),
            "{} has no column `{column}`\nhelp: docs/models.md gives the format",
            path.display()
        );
    }
    let flaw = |(number, line): (u32, &str)| {
        let cell = |name: &str| {
            let mut cells = heading.iter().zip(line.split('\t'));
            cells.find(|(column, _)| **column == name).map_or("", |(_, cell)| cell.trim())
        };
        Flaw::of_row(&cell).with_context(|| format!("cannot use {}:{number}", path.display()))
    };
    let flaws = rows.map(flaw).collect::<Result<Vec<_>>>()?;
    ensure!(!flaws.is_empty(), "{} lists no flaw", path.display());
    Ok(flaws)
}

impl Flaw {
    fn of_row<'t>(cell: &dyn Fn(&str) -> &'t str) -> Result<Self> {
        for column in COLUMNS {
            ensure!(!cell(column).is_empty(), "its `{column}` is empty");
        }
        let place = |text: &str| {
            let (file, lines) = text.trim().rsplit_once(':')?;
            let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
            let lines = first.parse().ok()?..=last.parse().ok()?;
            (!lines.is_empty()).then(|| (file.to_owned(), lines))
        };
        let cwes = cell("cwes").split(',').map(|number| number.trim().parse().ok());
        let places = cell("places").split(';').map(place).collect::<Option<_>>();
        Ok(Self {
            id: cell("id").into(),
            repository: cell("repo").into(),
            kind: cell("kind").into(),
            summary: cell("summary").into(),
            commits: ["flawed", "fixed"].map(|column| cell(column).into()),
            cwes: cwes
                .collect::<Option<_>>()
                .context("write `cwes` as numbers, such as 639,862")?,
            places: places.context("write `places` as FILE:FIRST-LAST, with `;` between them")?,
        })
    }

    /// The flawed commit, then the fixed one.
    pub fn commits(&self, repositories: &Path) -> Result<[Commit; 2]> {
        let names = [self.repository.clone(), self.repository.replace('/', "+")];
        let folders: [PathBuf; 2] = names.map(|name| repositories.join(name));
        let folder = folders.iter().find(|folder| folder.is_dir()).with_context(|| {
            format!("there is no copy of {} at {}", self.repository, folders[0].display())
        })?;
        let [flawed, fixed] = self.commits.each_ref().map(|name| Commit::named(folder, name));
        let commits = [flawed?, fixed?];
        for (file, _) in &self.places {
            ensure!(commits[0].read(file)?.is_some(), "the flawed commit has no {file}");
        }
        Ok(commits)
    }

    /// Where the flaw is in the flawed commit, and where the same code is in the fixed one.
    pub fn labels(&self, flawed: &Files, fixed: &Files) -> [Label<'_>; 2] {
        let before = self.places.iter().map(|(file, lines)| (file.as_str(), lines.clone()));
        let after = before.clone().filter_map(|(file, lines)| {
            Some((file, moved(&lines, flawed.get(file)?, fixed.get(file)?)?))
        });
        let cwe = &self.cwes;
        [Label { cwe, places: before.collect() }, Label { cwe, places: after.collect() }]
    }
}

/// The text files of a commit.
pub fn files_of(commit: &Commit) -> Result<Files> {
    let workspace = commit.workspace(&Default::default())?;
    // They are about to be written out, and a doctored tree can name `..`.
    let is_plain =
        |path: &str| Path::new(path).components().all(|it| matches!(it, Component::Normal(_)));
    let files = workspace.snapshot.files().iter().filter(|file| is_plain(&file.path));
    Ok(files.map(|file| (file.path.clone(), file.text.to_string())).collect())
}

/// What some lines of a text became. Nothing if they were removed.
fn moved(lines: &RangeInclusive<u32>, old: &str, new: &str) -> Option<RangeInclusive<u32>> {
    let [old, new] = [old, new].map(|text| text.lines().collect::<Vec<_>>());
    let wanted = (*lines.start() as usize).saturating_sub(1)..*lines.end() as usize;
    let edits = similar::capture_diff_slices(similar::Algorithm::Patience, &old, &new);
    let became = edits.iter().flat_map(|edit| {
        let (tag, from, to) = edit.as_tag_tuple();
        let overlap = from.start.max(wanted.start)..from.end.min(wanted.end);
        match tag {
            _ if overlap.is_empty() => 0..0,
            similar::DiffTag::Equal => {
                overlap.start - from.start + to.start..overlap.end - from.start + to.start
            }
            _ => to,
        }
    });
    Some(became.clone().min()? as u32 + 1..=became.max()? as u32 + 1)
}
