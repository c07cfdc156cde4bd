//! Where the service is that a password opens.

use std::net::Ipv4Addr;

use super::Secret;
use super::words::TIERS;
use crate::name::words;
use crate::outline;
use crate::scan::{Kind, SecretPosition};
use crate::vocabulary::WORDS;

/// How many lines away an address may still be that of a secret's service.
const NEARBY: u32 = 6;
/// A longer line holds many settings, which may have nothing to do with each other.
const LONGEST_LINE: usize = 300;

/// Of several, the greatest counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Peer {
    Unknown,
    ThisMachine,
    Remote,
}

impl Secret<'_> {
    /// What follows the password in a URL or connection string, up to its path.
    pub fn address(&self) -> Option<&str> {
        let is_in_address = matches!(
            self.kind,
            Kind::Url | Kind::LocalDefault | Kind::Placed(SecretPosition::ConnectionString)
        );
        let rest = self.file.text[self.span.end..].strip_prefix('@').filter(|_| is_in_address)?;
        rest.split(|it: char| it.is_whitespace() || "/\"'`?".contains(it)).next()
    }

    /// Only an address that is tied to the secret tells.
    pub fn peer(&self) -> Peer {
        if let Some(address) = self.address() {
            return peer_in(address);
        }
        let line = self.without_value();
        if line.len() > LONGEST_LINE {
            return Peer::Unknown;
        }
        // MySQL admits this account from that host alone.
        if matches!(self.kind, Kind::Account) && line.contains("@'localhost'") {
            return Peer::ThisMachine;
        }
        let mut owner = words(outline::key(&line));
        owner.pop();
        let is_its_address = |other: &&str| {
            let mut key = words(outline::key(other));
            key.pop().is_some_and(|last| TIERS.hosts.has(&last)) && key == owner
        };
        let siblings = Vec::from_iter(outline::siblings(self.file, self.line));
        let addresses = siblings.iter().copied().filter(is_its_address).chain([line.as_str()]);
        let peer = |address: &str| match peer_on(address) {
            // Where only the host can be set from outside, the password goes along to that host.
            Peer::ThisMachine if is_overridable(address) && !is_overridable(&line) => Peer::Unknown,
            peer => peer,
        };
        // Beside the address on which the application itself listens, the password is its own.
        let is_of_store = addresses.clone().any(names_a_store) || self.is_among_a_stores_settings();
        match addresses.map(peer).max() {
            Some(Peer::ThisMachine) if is_of_store => Peer::ThisMachine,
            Some(Peer::Remote) => Peer::Remote,
            _ => Peer::Unknown,
        }
    }

    /// The same of a line that is commented out, whose address is commented out with it.
    pub fn may_have_been_for_another_machine(&self) -> bool {
        let lines = self.line.saturating_sub(NEARBY).max(1)
            ..=(self.line + NEARBY).min(self.file.line_count());
        let mut lines = lines.map(|line| self.file.line(line));
        self.may_be_for_another_machine()
            || lines.any(|it| outline::is_setting(it) && is_remote(it))
    }

    pub fn is_named_for_a_store(&self) -> bool {
        let is_bare = |name| words(name).len() == 1 && self.is_among_a_stores_settings();
        self.name().is_some_and(|name| names_a_store(name) || is_bare(name))
    }

    fn is_among_a_stores_settings(&self) -> bool {
        outline::heads(self.file, self.line).take(2).any(names_a_store)
            || outline::siblings(self.file, self.line)
                .any(|it| words(outline::key(it)) == ["database"])
    }

    /// Whether anything near it suggests an account on another machine.
    pub fn may_be_for_another_machine(&self) -> bool {
        let (line, head) = (self.without_value(), outline::heads(self.file, self.line).next());
        let logs_in = line.contains(" login ");
        // No outside service takes `secret` or `password` for one.
        let is_stock = WORDS.secrets.has(self.value());
        let names_a_service =
            |text: &str| !is_stock && TIERS.outside_services.has_any(&words(text));
        logs_in
            || names_a_service(outline::key(&line))
            || self.name().is_some_and(names_a_service)
            || head.is_some_and(|head| names_a_service(outline::key(head)))
            || outline::around(self.file, self.line, NEARBY).any(is_remote)
    }
}

fn names_a_store(text: &str) -> bool {
    TIERS.stores.has_any(&words(text))
}

pub fn is_overridable(line: &str) -> bool {
    line.contains("${")
        || words(line).iter().any(|word| WORDS.getters.has(word) && word.contains("env"))
}

fn is_remote(line: &str) -> bool {
    peer_on(line) == Peer::Remote
}

fn peer_on(line: &str) -> Peer {
    let has_address = line.contains("://") || TIERS.hosts.has_any(&words(line));
    let is_of_no_service = line.contains("xmlns") || outline::key(line).ends_with(" image");
    match () {
        _ if TIERS.embedded.is_in(line) => Peer::ThisMachine,
        _ if has_address && !is_of_no_service => peer_in(line),
        _ => Peer::Unknown,
    }
}

fn peer_in(text: &str) -> Peer {
    let of_name = |name: &str| {
        let (name, mut labels) = (name.trim_matches(['-', '.']), name.rsplit('.'));
        let last = labels.next().unwrap_or_default();
        let is_country = last.len() == 2 && last.bytes().all(|byte| byte.is_ascii_lowercase());
        let is_reserved = TIERS.reserved_hosts.has(last) || labels.next() == Some("example");
        let is_domain = name.contains('.') && (is_country || TIERS.domain_ends.has(last));
        match name.parse::<Ipv4Addr>() {
            _ if TIERS.loopback.has(name) => Peer::ThisMachine,
            Ok(address) if !address.is_unspecified() => Peer::Remote,
            _ if is_domain && !is_reserved => Peer::Remote,
            _ => Peer::Unknown,
        }
    };
    let names = text.split(|it: char| !it.is_ascii_alphanumeric() && !"._-".contains(it));
    names.map(of_name).max().unwrap_or(Peer::Unknown)
}
