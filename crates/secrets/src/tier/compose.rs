//! What a Compose file shows of who can use a password in it.

use lurcher_base::{Snapshot, SourceFile};

use super::Secret;
use super::material::is_deployment;
use super::peer::{Peer, is_overridable};
use super::words::TIERS;
use crate::context::{Context, Purpose, Syntax};
use crate::name::words;
use crate::outline;

struct Service<'a> {
    name: &'a str,
    lines: &'a [&'a str],
}

impl Service<'_> {
    fn setting(&self, key: &str) -> Option<&[&str]> {
        outline::blocks(&self.lines[1..]).find(|block| outline::key(block[0]).trim() == key)
    }

    /// Less its registry and its tag.
    fn image(&self) -> Vec<String> {
        let line = self.setting("image").map_or("", |block| block[0]);
        let image = line.split_once(':').map_or("", |(_, image)| image);
        words(outline::key(image.rsplit('/').next().unwrap_or(image)))
    }

    fn is_store(&self) -> bool {
        TIERS.stores.has_any(&self.image())
    }

    /// What it takes from elsewhere may publish a port too.
    fn is_closed(&self) -> bool {
        let is_loopback =
            |line: &&str| !line.contains(char::is_numeric) || line.contains("127.0.0.1:");
        ["network_mode", "extends", "<<"].iter().all(|key| self.setting(key).is_none())
            && self.setting("ports").is_none_or(|ports| {
                ports.iter().all(is_loopback)
                    && ports.iter().any(|it| it.contains("127.0.0.1:"))
                    && !ports.iter().any(|it| it.contains('$') && !it.contains("127.0.0.1:"))
            })
    }
}

fn with_services<T>(file: &SourceFile, judge: impl FnOnce(&[Service]) -> Option<T>) -> Option<T> {
    let lines = Vec::from_iter(file.text.lines().filter(|it| !outline::is_blank_or_comment(it)));
    let block = outline::blocks(&lines).find(|block| block[0].starts_with("services:"))?;
    let service = |lines| Service {
        lines,
        name: outline::key(<[&str]>::first(lines).map_or("", |it| it)).trim(),
    };
    judge(&Vec::from_iter(outline::blocks(&block[1..]).map(service)))
}

/// In the comment that it starts with.
fn says_it_is_for_development(file: &SourceFile) -> bool {
    let head =
        Vec::from_iter(file.text.lines().take_while(|it| it.starts_with('#')).flat_map(words));
    let has = |word: &str| head.iter().any(|it| it == word);
    has("development") && has("only")
}

/// That the whole stack is one for development.
pub fn development(file: &SourceFile) -> Option<&'static str> {
    Context::of(file).is_local_stack.then_some(())?;
    with_services(file, |services| {
        let is_aid = |it: &Service| {
            [&TIERS.stores, &TIERS.store_consoles, &TIERS.developer_tools]
                .iter()
                .any(|list| list.has_any(&it.image()))
        };
        let mut lines = services.iter().flat_map(|service| service.lines);
        // A database's own server is also run by itself, and is started again when it stops.
        let restarts = services.iter().any(|it| it.setting("restart").is_some());
        let has_tool = services.iter().any(|it| !it.is_store());
        if Context::of(file).purpose == Purpose::Development
            || says_it_is_for_development(file)
            || lines.any(|line| TIERS.development_runs.is_in(line))
        {
            Some("It is in a Compose file that runs the application for development.")
        } else {
            (services.iter().all(is_aid) && (has_tool || !restarts))
                .then_some("It is in a Compose file that only starts services for a developer.")
        }
    })
}

/// That every store which the project starts with this password is closed to other machines.
pub fn closed_store(secret: &Secret, snapshot: &Snapshot) -> Option<&'static str> {
    if secret.address().is_none() && !secret.is_named_for_a_store() {
        return None;
    }
    let context = Context::of(secret.file);
    if context.is_local_stack
        && let Some(is_closed) = are_closed(secret, secret.file)
    {
        return is_closed.then_some(
            "It opens a store of the same Compose stack, which publishes no port to other machines.",
        );
    }
    let is_default = is_overridable(secret.file.line(secret.line));
    // A script, a manifest or a constant in code may start another server with the same password.
    let may_start_one = context.syntax == Syntax::Shell || secret.file.text.contains("image:");
    let is_a_clients = !may_start_one && (is_default || !context.is_source);
    let may_be_remote = secret.peer() == Peer::Remote || secret.may_be_for_another_machine();
    if !context.is_compose && (!is_a_clients || may_be_remote || is_deployment(secret.file)) {
        return None;
    }
    let stacks = snapshot
        .files()
        .iter()
        .filter(|it| it.name().contains("compose") && Context::of(it).is_compose);
    let mut is_shown = false;
    for (stack, is_closed) in stacks.filter_map(|it| Some((it, are_closed(secret, it)?))) {
        // A developer's stack speaks only for a default: production has a fixed password too.
        match development(stack) {
            Some(_) => is_shown |= is_default,
            None if is_closed => is_shown = true,
            None => return None,
        }
    }
    is_shown.then_some(
        "Compose files give this password only to stores that are a developer's own, or that publish no port to other machines.",
    )
}

/// Of the stores that the password opens in one stack. None if there are none.
fn are_closed(secret: &Secret, stack: &SourceFile) -> Option<bool> {
    let is_own_stack = stack.path == secret.file.path;
    let host = secret.address().map(outline::key).filter(|_| is_own_stack);
    let has_it = |line: &&str| {
        let mut values = line.split(|it: char| it.is_whitespace() || "=\"'}".contains(it));
        values.any(|it| it.rsplit(":-").next() == Some(secret.value()))
            && line.to_ascii_lowercase().contains("pass")
    };
    let own =
        [secret.file.line(secret.line)].into_iter().chain(outline::heads(secret.file, secret.line));
    let own = Vec::from_iter(own.filter(|_| is_own_stack));
    // YAML may give the password, or the settings around it, to a service by an anchor.
    let anchors = Vec::from_iter(
        own.iter().filter_map(|line| line.split_whitespace().nth(1)?.strip_prefix('&')),
    );
    let takes_it = |line: &&str| {
        has_it(line)
            || line
                .split_whitespace()
                .filter_map(|it| it.strip_prefix('*'))
                .any(|it| anchors.contains(&it))
    };
    with_services(stack, |services| {
        let holder = services.iter().find(|it| it.is_store() && own.contains(&it.lines[0]));
        let host = host.or(holder.filter(|_| anchors.is_empty()).map(|it| it.name));
        let is_opened = |service: &&Service| match host {
            Some(host) => service.name == host,
            None => service.is_store() && service.lines.iter().any(takes_it),
        };
        let opened = Vec::from_iter(services.iter().filter(is_opened));
        // A console, or a network that other stacks share, is another way in.
        let is_console =
            |it: &Service| TIERS.store_consoles.has_any(&it.image()) && !it.is_closed();
        let is_shared = |it: &Service| {
            it.setting("networks").is_some() && stack.text.contains("external: true")
        };
        let is_closed = |it: &&Service| it.is_store() && it.is_closed() && !is_shared(it);
        (!opened.is_empty())
            .then(|| opened.iter().all(is_closed) && !services.iter().any(is_console))
    })
}
