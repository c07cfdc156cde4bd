//! Keys that their issuer means to be published.

use lurcher_base::{Language, Snapshot, SourceFile};

use super::Secret;
use super::words::TIERS;
use crate::context::Context;
use crate::name::words;
use crate::outline;
use crate::scan::Kind;

const NEARBY: u32 = 4;

/// Being handed to clients is not enough, since that is also how a secret key leaks. It must be of
/// a kind that is made for them.
pub fn proof(secret: &Secret, snapshot: &Snapshot) -> Option<&'static str> {
    let (file, line) = (secret.file, secret.without_value());
    let is_handed_out = || {
        TIERS.client_prefixes.is_in(&line)
            || TIERS.client_files.has(&file.name().to_ascii_lowercase())
            || outline::around(file, secret.line, NEARBY).any(|it| TIERS.client_settings.is_in(it))
            || is_for_browsers(file)
    };
    let is_publishable = match (secret.kind, secret.name()) {
        (Kind::Provider(provider), _) => {
            provider.public && !TIERS.billed_uses.is_in(&file.text.to_ascii_lowercase())
        }
        (_, Some(name)) => {
            let name = words(name);
            !TIERS.unpublishable.has_any(&name)
                && (TIERS.publishable.has_any(&name)
                    || TIERS.publishable.has_any(&words(file.name())))
        }
        _ => false,
    };
    (is_publishable && is_handed_out() || is_a_sites_search_key(secret))
        .then_some("It is a client's key, which its service expects every visitor to see.")
        .or_else(|| shipped(secret, snapshot))
}

/// A licence to copy the program publishes its keys. That alone is how keys leak, so the key must
/// also be one that opens nobody's data.
fn shipped(secret: &Secret, snapshot: &Snapshot) -> Option<&'static str> {
    let name = words(secret.name().filter(|_| Context::of(secret.file).is_source)?);
    let has = |word: &str| name.iter().any(|it| it == word);
    // A name such as `billing_api_key` says whose key it is, whatever stands around it.
    let is_for_reading = || {
        let Some(owner) = name.iter().position(|it| it == "api").map(|at| &name[..at]) else {
            return false;
        };
        let nearby =
            outline::around(secret.file, secret.line, NEARBY).chain([secret.file.path.as_str()]);
        let around =
            if owner.is_empty() { nearby.flat_map(words).collect() } else { owner.to_vec() };
        TIERS.open_services.has_any(&around)
            || around.windows(2).any(|it| TIERS.open_services.has(&it.concat()))
    };
    let proof = match () {
        _ if has("client") && has("secret") && TIERS.installed_clients.has_any(&name) => {
            "It is the OAuth secret of an installed client, which every copy of this open-source program holds."
        }
        _ if is_for_reading() => {
            "It only reads a public catalogue or sends statistics, and every copy of this open-source program holds it."
        }
        _ => return None,
    };
    let is_open_licence = |file: &SourceFile| {
        let name = file.path.to_ascii_lowercase();
        ["licen", "copying"].iter().any(|it| name.starts_with(it))
            && TIERS.open_licences.is_in(&file.text)
    };
    snapshot.files().iter().any(is_open_licence).then_some(proof)
}

/// The same settings elsewhere may hold the key that writes to the index.
fn is_a_sites_search_key(secret: &Secret) -> bool {
    secret.name() == Some("apiKey")
        && TIERS.site_settings.is_in(&secret.file.path)
        && outline::siblings(secret.file, secret.line)
            .any(|it| outline::key(it).trim() == "indexName")
}

fn is_for_browsers(file: &SourceFile) -> bool {
    match file.language {
        Some(Language::Vue | Language::Svelte) => true,
        Some(Language::Template) => file.text.contains("<script"),
        Some(Language::JavaScript | Language::TypeScript) => {
            TIERS.browser_marks.is_in(&file.text)
                || file.folder().split('/').any(|folder| TIERS.browser_folders.has(folder))
        }
        _ => false,
    }
}
