//! The tools that show a file's lines.

use lurcher_base::FileId;

use crate::{Arguments, Browser, Comments, Page, TextBlock};

pub fn read_source(browser: &Browser, arguments: Arguments, page: &mut Page) -> Result<(), String> {
    let [first, last] =
        ["line_start", "line_end"].map(|name| arguments.number(name).unwrap_or_default());
    let id = browser.find_file(arguments.text("file_path"))?;
    let file = browser.view(id);
    let (first, count) = (first.max(1), file.line_count());
    if first > count.max(1) {
        return Err(format!("`{}` ends at line {count}.", file.path));
    }
    if last < first {
        return Err(format!("line_end ({last}) is before line_start ({first})."));
    }
    heading(browser, id, page);
    write_lines(browser, id, file.line_span(first).start as usize, last.min(count), page);
    Ok(())
}

pub fn read_file(browser: &Browser, arguments: Arguments, page: &mut Page) -> Result<(), String> {
    let id = browser.find_file(arguments.text("file_path"))?;
    let file = browser.view(id);
    if arguments.offset() > file.text.len() {
        return Err(format!("`{}` has only {} bytes.", file.path, file.text.len()));
    }
    heading(browser, id, page);
    write_lines(
        browser,
        id,
        file.text.floor_char_boundary(arguments.offset()),
        file.line_count(),
        page,
    );
    Ok(())
}

fn heading(browser: &Browser, id: FileId, page: &mut Page) {
    let file = browser.view(id);
    let length = crate::counted(file.line_count() as usize, "line");
    page.write(TextBlock::default().words(&file.path).position(format_args!(" ({length})")).end());
}

/// Writes from a byte offset to the end of a line, and says how to read on if that does not fit.
pub fn write_lines(browser: &Browser, id: FileId, offset: usize, last: u32, page: &mut Page) {
    let file = browser.view(id);
    let mut has_written = false;
    for line in file.line_of(offset as u32)..=last {
        let span = file.line_span(line).range();
        let start = span.start.max(offset).min(span.end);
        let code = &file.text[start..span.end];
        // Most blank lines of this view were comments.
        if code.trim().is_empty() && browser.comments == Comments::Blanked {
            continue;
        }
        if page.write_if_it_fits(TextBlock::default().code(line, code)) {
            has_written = true;
            continue;
        }
        let note = if has_written {
            format!(
                "[Cut at the size limit. Read on with read_source, line_start={line}, line_end={last}.]"
            )
        } else {
            let kept = code.floor_char_boundary(page.room());
            page.write(TextBlock::default().code(line, &code[..kept]));
            format!("[Cut inside line {line}. Read on with read_file, offset={}.]", start + kept)
        };
        return page.write(TextBlock::default().position(note).end());
    }
}
