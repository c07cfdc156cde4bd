//! Keys in addresses that are made to be passed around, and are not called by the application.

use lurcher_base::SourceFile;
use rustc_hash::FxHashSet;

use super::Secret;
use super::words::TIERS;
use crate::context::extension;
use crate::literal::line_before;
use crate::name::Holds;
use crate::scan::Kind;

/// How many rows of a list are looked at.
const SAMPLE: usize = 100;

pub fn proof(secret: &Secret) -> Option<&'static str> {
    let before = line_before(&secret.file.text, secret.span.start);
    let (lead, address) = before.rsplit_once(['"', '\'', '`', ' ']).unwrap_or(("", before));
    let (page, query) = address.strip_suffix('=')?.split_once('?')?;
    if let Kind::Provider(_) = secret.kind {
        // In JSON and HTML the `&` before a parameter is escaped.
        let parameter = query.rsplit(['&', ';']).next()?.rsplit("\\u0026").next()?;
        let is_page = matches!(&*extension(secret.file), "html" | "htm" | "har");
        return (is_page && TIERS.key_id_parameters.has(parameter))
            .then_some("It is a key's id in a link on a page, where the id is public.");
    }
    // A name such as `api_key` says that it opens an account.
    if secret.holds() != Some(Holds::Perhaps) {
        return None;
    }
    let is_for_visitors = lead.ends_with("href=") || page.ends_with(".html");
    if page.starts_with("http") && is_for_visitors {
        Some("It is a part of a link to another site's page, which visitors are meant to follow.")
    } else {
        lists_other_sites(secret.file)
            .then_some("It is a part of an address in a long list of other sites.")
    }
}

/// Rows of quoted columns that mostly name different hosts. An export of one service's links may
/// hold live tokens.
fn lists_other_sites(file: &SourceFile) -> bool {
    let hosts = file.text.lines().take(SAMPLE).filter_map(|row| {
        let mut cells = row.strip_prefix('"')?.split("\",\"");
        let address = cells.find(|cell| cell.contains('.') && !cell.contains([' ', '@']))?;
        address.rsplit("://").next()?.split('/').next().filter(|host| host.contains('.'))
    });
    file.language.is_none() && FxHashSet::from_iter(hosts).len() * 2 > SAMPLE
}
