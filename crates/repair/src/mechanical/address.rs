//! Tells whether code connects to a private address, which is unlikely to have a certificate that
//! is trusted by default.

use lurcher_base::Span;

use super::code::Code;
use crate::recipes::RECIPES;

/// By the addresses that go into the code at `site` or, as for a client that is set up apart, those
/// in its function.
pub fn is_private(code: &Code, site: Span) -> bool {
    let texts = code.texts_in(site);
    if texts.iter().any(|text| is_private_host(text)) {
        return true;
    }
    let scope = code.scope(site).span();
    let nearby = code.bindings.all.iter().filter(|expr| scope.contains(expr.span));
    let mut nearby = nearby.flat_map(|expr| expr.as_str().or_else(|| code.bindings.constant(expr)));
    !texts.iter().any(|text| text.contains("://"))
        && nearby.any(|text| text.starts_with("https://") && is_private_host(text))
}

/// `text` is a URL, the start of one, or a host by itself.
fn is_private_host(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    let (is_url, rest) = text.split_once("://").map_or((false, &*text), |(_, rest)| (true, rest));
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let with_port = authority.rsplit('@').next().unwrap_or_default();
    let host = if with_port.starts_with('[') {
        with_port
    } else {
        with_port.split(':').next().unwrap_or_default()
    };
    // As in a compose file or a cluster. Where the text stops with the host, a value may be the
    // rest of it.
    let is_one_label =
        is_url && !host.is_empty() && !host.contains(['.', '[', '{', '%']) && !rest.ends_with(host);
    let private = &RECIPES.private_hosts;
    is_one_label
        || private.starts.iter().any(|it| host.starts_with(it))
        || private.ends.iter().any(|it| host.ends_with(it))
}
