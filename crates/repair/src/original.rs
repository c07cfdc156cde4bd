//! A file's own bytes, and what they become under changes to its decoded text.
//!
//! Invariant: bytes outside the changes stay as they are, and the result decodes to exactly the
//! checked text.

use std::fs;
use std::path::Path;

use lurcher_base::SourceFile;
use lurcher_workspace::decode;

use crate::change::{Change, applied};

const UTF8_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    /// With or without a byte order mark and stray bytes.
    Utf8,
    Utf16 {
        is_little_endian: bool,
    },
}

pub struct Original {
    pub bytes: Vec<u8>,
    encoding: Encoding,
    /// Whether it is UTF-8 with no stray byte.
    is_clean: bool,
    /// Whether its lines, as `patch` sees them, are those of the decoded text.
    pub has_plain_lines: bool,
}

impl Original {
    /// Refuses a file that is no longer the one that was scanned.
    pub fn read(root: &Path, file: &SourceFile) -> Result<Self, String> {
        let bytes = read_in_place(root, &file.path)?;
        if decode(&bytes) != *file.text {
            return Err(format!("{} has changed since the scan", file.path));
        }
        Ok(Self::of(bytes, file))
    }

    /// `bytes` must decode to the file's text.
    pub fn of(bytes: Vec<u8>, file: &SourceFile) -> Self {
        let encoding = match bytes[..] {
            [0xff, 0xfe, ..] => Encoding::Utf16 { is_little_endian: true },
            [0xfe, 0xff, ..] => Encoding::Utf16 { is_little_endian: false },
            _ => Encoding::Utf8,
        };
        let breaks = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte == b'\n').count();
        let has_plain_lines =
            encoding == Encoding::Utf8 && breaks(&bytes) == breaks(file.text.as_bytes());
        Self { is_clean: str::from_utf8(&bytes).is_ok(), bytes, encoding, has_plain_lines }
    }

    pub fn edited(&self, file: &SourceFile, changes: &[Change]) -> Result<Vec<u8>, String> {
        let unwritable =
            || format!("the new text cannot be written in the encoding of {}", file.path);
        let (mut edited, mut done, mut source) = (Vec::with_capacity(self.bytes.len()), 0, &[][..]);
        for change in changes {
            let [start, end] =
                [change.span.start, change.span.end].map(|at| self.offset(file, at as usize));
            edited.extend(self.bytes.get(done..start).ok_or_else(unwritable)?);
            // A pattern that leaves a query for its parameters is written by the change after the
            // one that removes it.
            source = self.bytes.get(start..end).filter(|old| !old.is_ascii()).unwrap_or(source);
            edited.extend(self.encode(&change.text, source).ok_or_else(unwritable)?);
            done = end;
        }
        edited.extend(&self.bytes[done..]);
        if decode(&edited) == applied(&file.text, changes) { Ok(edited) } else { Err(unwritable()) }
    }

    fn offset(&self, file: &SourceFile, decoded: usize) -> usize {
        if self.encoding != Encoding::Utf8 {
            return 2 + 2 * file.text[..decoded].encode_utf16().count();
        }
        let (mut offset, mut left) =
            (if self.bytes.starts_with(UTF8_MARK) { UTF8_MARK.len() } else { 0 }, decoded);
        if self.is_clean {
            return offset + decoded;
        }
        for chunk in self.bytes[offset..].utf8_chunks() {
            if left <= chunk.valid().len() {
                break;
            }
            left =
                left.saturating_sub(chunk.valid().len() + char::REPLACEMENT_CHARACTER.len_utf8());
            offset += chunk.valid().len() + chunk.invalid().len();
        }
        offset + left
    }

    fn encode(&self, text: &str, replaced: &[u8]) -> Option<Vec<u8>> {
        let ends_lines_with_cr =
            text.contains('\n') && !self.bytes.contains(&b'\n') && self.bytes.contains(&b'\r');
        let text = if ends_lines_with_cr { text.replace('\n', "\r") } else { text.to_owned() };
        if let Encoding::Utf16 { is_little_endian } = self.encoding {
            let bytes = if is_little_endian { u16::to_le_bytes } else { u16::to_be_bytes };
            return Some(text.encode_utf16().flat_map(bytes).collect());
        }
        if text.is_ascii() || self.is_clean {
            return Some(text.into_bytes());
        }
        // The file's encoding is not known, so all that can be written beyond ASCII is what stood
        // there.
        let strays: Vec<_> = replaced
            .utf8_chunks()
            .map(|chunk| chunk.invalid())
            .filter(|it| !it.is_empty())
            .collect();
        let is_certain = text.matches(char::REPLACEMENT_CHARACTER).count() == strays.len()
            || strays.iter().all(|it| *it == strays[0]);
        let mut strays = strays.iter().copied().cycle().take_while(|_| is_certain);
        let mut bytes = Vec::new();
        for character in text.chars() {
            match character {
                char::REPLACEMENT_CHARACTER => bytes.extend(strays.next()?),
                _ if character.is_ascii()
                    || String::from_utf8_lossy(replaced).contains(character) =>
                {
                    bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes());
                }
                _ => return None,
            }
        }
        Some(bytes)
    }
}

/// Reads a regular file whose path from the root holds no link. The root has its own links
/// resolved.
pub fn read_in_place(root: &Path, path: &str) -> Result<Vec<u8>, String> {
    let (whole, failed) = (root.join(path), |cause| format!("cannot read {path}: {cause}"));
    if whole.canonicalize().map_err(failed)? != whole || !whole.is_file() {
        return Err(format!("{path} is reached through a symbolic link, or is not a regular file"));
    }
    fs::read(whole).map_err(failed)
}
