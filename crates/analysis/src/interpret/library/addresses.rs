//! What tests of an IP address prove: against networks, as text, and part by part.

use std::net::{IpAddr, Ipv4Addr};

use lurcher_base::Site;

use super::guards::facts::{OF_FETCHING, vouching};
use crate::interpret::Machine;
use crate::patterns::PRIVATE_SAMPLES;
use crate::spec::RuleId;
use crate::value::{Facts, Implies, Label, Proof, Property, Shape, Text, Value};

/// A test of an address that is known to be one says so, since a name passes most such tests.
pub(super) fn completed(label: &Label, proof: Proof) -> Proof {
    let is_address = label.proof.contains(Property::Address);
    match (proof.contains(Property::NoAddress), is_address) {
        // That outcome cannot happen.
        (true, true) => proof.with(Proof::OF_ADDRESS),
        (false, true) if !proof.common(Proof::OF_ADDRESS).is_empty() => {
            proof.with(Property::Address)
        }
        _ => proof,
    }
    .without(Property::NoAddress)
}

/// What is proved of an address holds of the names and URLs that lead there.
pub(super) fn of_places(label: &Label, proof: Proof) -> Facts {
    match proof.common(Proof::OF_ADDRESS) {
        proof if proof.is_empty() => Facts::default(),
        proof => Facts::about(label.places(), Proof::NONE.with(proof)),
    }
}

/// What holds of a host once the addresses that `is_refused` picks are ruled out.
pub(super) fn refused_where(label: &Label, is_refused: impl Fn(&str) -> bool) -> Proof {
    if label.places().next().is_none() {
        return Proof::NONE;
    }
    PRIVATE_SAMPLES.into_iter().filter(|(sample, _)| is_refused(sample)).map(|it| it.1).collect()
}

/// Only the sixth version of an address has a colon.
pub(super) fn with_colon(address: &Value) -> Facts {
    about_numbers(address, Property::Ipv6.into())
}

fn about_numbers(number: &Value, proof: Proof) -> Facts {
    let of_one = |label| of_places(label, completed(label, proof));
    number.labels().iter().map(of_one).fold(Facts::default(), |all, one| all.union(&one))
}

/// What holds of an address when a number that is taken from it differs from a constant. The
/// numbers that start the private ranges are unlike each other, so their places need not be known.
pub(super) fn octet_unlike(tested: &Value, constant: &Value) -> Facts {
    use Property::*;
    let properties: &[Property] = match constant.single() {
        Some(Shape::Int(127)) => &[NotLoopback],
        Some(Shape::Int(10)) => &[NotIn10],
        Some(Shape::Int(172)) => &[NotIn172Low, NotIn172High],
        Some(Shape::Int(192 | 168)) => &[NotIn192],
        Some(Shape::Int(169 | 254)) => &[NotLinkLocal],
        // Its version, or its length in bytes.
        Some(Shape::Int(4)) => &[Ipv6],
        _ => return Facts::default(),
    };
    about_numbers(tested, Proof::having(properties))
}

/// The same for the second number of 172.16.0.0/12, once some values of it are ruled out.
pub(in crate::interpret) fn octet_outside(
    tested: &Value,
    is_ruled_out: impl Fn(i64) -> bool,
) -> Facts {
    let ends = [(16, Property::NotIn172Low), (31, Property::NotIn172High)];
    about_numbers(tested, ends.into_iter().filter(|it| is_ruled_out(it.0)).map(|it| it.1).collect())
}

/// Its first address and the length of its prefix. One with no length ends where its zeros start.
fn network(text: &str) -> Option<(IpAddr, u32)> {
    let Some((start, length)) = text.split_once('/') else {
        let start: Ipv4Addr = text.parse().ok()?;
        let length = match start.octets() {
            [172, 16, 0, 0] => 12,
            _ => 32 - start.to_bits().trailing_zeros() / 8 * 8,
        };
        return Some((start.into(), length));
    };
    Some((start.parse().ok()?, length.parse().ok()?))
}

pub(super) fn is_network(text: &str) -> bool {
    text.contains('/') && network(text).is_some()
}

fn holds(network: (IpAddr, u32), address: &str) -> bool {
    match (network, address.parse()) {
        ((IpAddr::V4(start), length), Ok(IpAddr::V4(address))) => {
            (start.to_bits() ^ address.to_bits()).leading_zeros() >= length
        }
        ((IpAddr::V6(start), length), Ok(IpAddr::V6(address))) => {
            (start.to_bits() ^ address.to_bits()).leading_zeros() >= length
        }
        _ => false,
    }
}

impl Machine<'_> {
    /// Whether an address is in a network, or in one of a list.
    pub(super) fn in_network(&mut self, networks: &Value, address: &Value, site: Site) -> Value {
        let listed = self.heap.flattened([networks.clone()]);
        let known = listed.iter().filter_map(|it| network(it.as_str()?));
        let outside: Proof = PRIVATE_SAMPLES
            .into_iter()
            .filter(|(sample, _)| known.clone().any(|network| holds(network, sample)))
            .map(|(_, property)| property)
            .collect();
        let labels = self.heap.deep_labels([address]);
        self.note_test(&labels, *OF_FETCHING, site);
        let implies = Implies::when(false, vouching(&labels, |_| outside));
        self.heap.verdict(None, std::slice::from_ref(address), site).with_implies(implies)
    }

    /// What holds of an address, or of the name of its range, that is none of these constants.
    pub(super) fn address_unlike(&self, label: &Label, refused: &Value) -> Proof {
        if label.places().next().is_none() {
            return Proof::NONE;
        }
        let texts = || refused.texts().filter_map(Text::exact);
        let ranges = &self.program.specs.traits(RuleId::named("ssrf")).ranges;
        let named = texts().filter_map(|name| ranges.get(name)).map(|it| Proof::having(it));
        named.collect::<Proof>().with(refused_where(label, |sample| texts().any(|it| it == sample)))
    }
}
