//! Numbered lines from several files, gathered up to a size and shown once each.

use std::collections::{BTreeMap, BTreeSet};

use lurcher_base::{Language, SourceFile};

use super::Block;

/// A longer line is data, or a minified library.
const MOST_CHARACTERS: usize = 300;

/// What stands above a handler.
#[derive(Clone, PartialEq)]
pub(crate) struct Caption {
    pub routes: String,
    /// It is not repeated from one caption to the next, so the handler that differs stands out.
    pub access: String,
    /// Empty, or a sentence after a space.
    pub question: String,
}

#[derive(Clone, Default)]
pub(crate) struct Listing<'a> {
    files: Vec<(&'a SourceFile, BTreeSet<u32>)>,
    /// By path and line.
    captions: BTreeMap<(&'a str, u32), Vec<Caption>>,
    bytes: usize,
}

impl<'a> Listing<'a> {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn add_lines(&mut self, file: &'a SourceFile, lines: impl IntoIterator<Item = u32>) {
        for line in lines.into_iter().filter(|&line| line > 0 && !file.line(line).trim().is_empty())
        {
            let index =
                self.files.iter().position(|(known, _)| known.path == file.path).unwrap_or_else(
                    || {
                        self.files.push((file, BTreeSet::new()));
                        self.bytes += file.path.len() + 5;
                        self.files.len() - 1
                    },
                );
            if self.files[index].1.insert(line) {
                self.bytes += line_bytes(file, line);
            }
        }
    }

    pub fn add(&mut self, blocks: &[Block<'a>]) {
        for block in blocks {
            self.add_lines(block.file, block.shown.iter().copied());
        }
    }

    /// Adds the line too.
    pub fn add_caption(&mut self, file: &'a SourceFile, line: u32, caption: Caption) {
        self.add_lines(file, [line]);
        let captions = self.captions.entry((&file.path, line)).or_default();
        if !captions.contains(&caption) {
            self.bytes += caption.routes.len() + caption.access.len() + caption.question.len();
            captions.push(caption);
        }
    }

    /// The bytes that some blocks would add.
    pub fn lacks(&self, blocks: &[Block]) -> usize {
        let new = |block: &Block| {
            let known = self.files.iter().find(|(file, _)| file.path == block.file.path);
            let lines = block.shown.iter().filter(|it| known.is_none_or(|k| !k.1.contains(it)));
            lines.map(|&line| line_bytes(block.file, line)).sum::<usize>()
        };
        blocks.iter().map(new).sum()
    }

    /// Adds all of them or none.
    pub fn add_within(&mut self, blocks: &[Block<'a>], room: usize) -> bool {
        let more = self.lacks(blocks);
        let fits = more == 0 || self.bytes + more <= room;
        if fits {
            self.add(blocks);
        }
        fits
    }
}

/// `…` stands wherever code is left out. Nobody cites a line that only closes brackets, and its number
/// would cost more than it does, so only `{:#}` gives it one, for a model that edits lines.
impl std::fmt::Display for Listing<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        for (file, lines) in &self.files {
            writeln!(out, "\n# {}", super::one_line(&file.path))?;
            let (mut previous, mut told) = (lines.first().copied().unwrap_or_default(), "");
            for &line in lines {
                if (previous + 1..line).any(|between| !file.line(between).trim().is_empty()) {
                    writeln!(out, "…")?;
                }
                for caption in self.captions.get(&(&*file.path, line)).into_iter().flatten() {
                    let Caption { routes, access, question } = caption;
                    let is_told = std::mem::replace(&mut told, access) == access;
                    writeln!(
                        out,
                        "> {routes}: {}.{question}",
                        if is_told { "as above" } else { access }
                    )?;
                }
                let only_closes = file.line(line).trim().chars().all(|it| ")]},;".contains(it));
                match only_closes && !out.alternate() && text_of(file, line).len() < MOST_CHARACTERS
                {
                    true => writeln!(out, "{}", text_of(file, line))?,
                    false => out.write_str(&numbered_line(file, line))?,
                }
                previous = line;
            }
            if (previous + 1..=file.line_count()).any(|later| !file.line(later).trim().is_empty()) {
                writeln!(out, "…")?;
            }
        }
        Ok(())
    }
}

/// About what a line takes in a prompt. Its number does not count, or a line added above would move
/// the ends of blocks.
pub(super) fn line_bytes(file: &SourceFile, line: u32) -> usize {
    const NUMBER_BYTES: usize = 6;
    text_of(file, line).len().min(MOST_CHARACTERS + 20) + NUMBER_BYTES
}

fn text_of(file: &SourceFile, line: u32) -> &str {
    let text = file.line(line).trim_end();
    if file.language == Some(Language::Template) { text.trim_start() } else { text }
}

fn numbered_line(file: &SourceFile, line: u32) -> String {
    let text = text_of(file, line);
    match text.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{line}| {}… ({} more bytes)\n", &text[..end], text.len() - end),
        None => format!("{line}| {text}\n"),
    }
}
