//! Report formats, and the import of SARIF. Writers expect text that is already masked.

mod annotations;
mod gitlab;
mod html;
mod import;
mod json;
mod markdown;
mod sarif;
mod text;
mod ticket;
mod wording;

use std::io::{self, BufWriter, Write};
use std::str::FromStr;
use std::time::SystemTime;

use lurcher_base::{Location, Report};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub use import::{Import, ImportError, import, join};
pub use json::write_candidates;
pub use markdown::inert as inert_markdown;
pub use text::diff_style;
pub use text::write_finding;
pub use ticket::ticket;
pub use wording::{
    capitalised, counted, diff_lines, facts, gap as describe_gap, grouped, patch as describe_patch,
    printable, prose_parts, reproduction as describe_reproduction, shortened,
    upgrade as describe_upgrade,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
    Sarif,
    Markdown,
    Html,
    Gitlab,
    /// Annotations, as a GitHub workflow prints them.
    Github,
}

impl Format {
    pub const ALL: [Self; 7] = [
        Self::Text,
        Self::Json,
        Self::Sarif,
        Self::Markdown,
        Self::Html,
        Self::Gitlab,
        Self::Github,
    ];
    /// In the order of `ALL`.
    pub const NAMES: [&str; 7] = ["text", "json", "sarif", "markdown", "html", "gitlab", "github"];
}

impl FromStr for Format {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let position = Self::NAMES.iter().position(|known| known.eq_ignore_ascii_case(name));
        let unknown = || {
            format!(
                "unknown format `{}`; choose one of {}",
                printable(name),
                Self::NAMES.join(", ")
            )
        };
        position.map(|position| Self::ALL[position]).ok_or_else(unknown)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// For text alone.
    pub colour: bool,
    /// The scan's root within its repository, such as `services/api`: forges know files by their
    /// repository path.
    pub prefix: String,
    /// The URL of the repository's files at this commit, which makes places into links in Markdown
    /// and HTML.
    pub link_base: Option<String>,
    /// The project that was scanned, and its commit if it has one. Only HTML shows them, as it is
    /// read by itself.
    pub project: Option<String>,
    pub commit: Option<String>,
    /// When the scan began and ended. Only GitLab's format has times.
    pub times: Option<(SystemTime, SystemTime)>,
}

impl Options {
    fn repository_path(&self, file: &str) -> String {
        match self.prefix.trim_matches('/') {
            "" | "." => file.to_owned(),
            prefix => format!("{prefix}/{file}"),
        }
    }

    fn uri(&self, file: &str) -> String {
        const ENCODED: &AsciiSet =
            &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');
        utf8_percent_encode(&self.repository_path(file), ENCODED).to_string()
    }

    pub fn link(&self, location: &Location) -> Option<String> {
        let is_web_address = |base: &&str| {
            (base.starts_with("https://") || base.starts_with("http://"))
                && !base.contains(|character: char| {
                    character.is_control() || "<>\\".contains(character)
                })
        };
        let base = self.link_base.as_deref().filter(is_web_address)?.trim_end_matches('/');
        Some(format!("{base}/{}#L{}", self.uri(&location.file), location.line))
    }
}

/// The `link_base` of a folder, from that of its repository.
pub fn folder_link(link_base: &str, folder: &str) -> String {
    let link = format!("{}/{}", link_base.trim_end_matches('/'), Options::default().uri(folder));
    link.trim_end_matches('/').to_owned()
}

pub fn write(
    format: Format,
    report: &Report,
    options: &Options,
    out: &mut dyn Write,
) -> io::Result<()> {
    let out = &mut BufWriter::with_capacity(1 << 16, out);
    match format {
        Format::Text => text::write(report, options.colour, out),
        Format::Json => json::write(report, out),
        Format::Sarif => sarif::write(report, options, out),
        Format::Markdown => markdown::write(report, options, out),
        Format::Html => html::write(report, options, out),
        Format::Gitlab => gitlab::write(report, options, out),
        Format::Github => annotations::write(report, options, out),
    }?;
    out.flush()
}
