//! The facts that follow once something is known of a datum.

use std::sync::LazyLock;

use crate::interpret::library::addresses;
use crate::value::{DataId, Derivation, Facts, Label, LabelKind, Proof, Property, Trait};
pub(in crate::interpret::library) static OF_FETCHING: LazyLock<Proof> =
    LazyLock::new(|| Proof::for_rules(&["ssrf"]));
pub(super) static OF_HOSTS: LazyLock<Proof> =
    LazyLock::new(|| Proof::for_rules(&["ssrf", "open-redirect"]));
pub(super) static OF_EXTENSIONS: LazyLock<Proof> =
    LazyLock::new(|| Proof::for_rules(&["unrestricted-upload"]));
pub(super) static OF_PATHS: LazyLock<Proof> =
    LazyLock::new(|| Proof::for_rules(&["path-traversal", "archive-traversal"]));
pub(in crate::interpret) static OF_OBJECTS: LazyLock<Proof> =
    LazyLock::new(|| Proof::for_rules(&["nosql-injection", "mass-assignment"]));

pub(in crate::interpret::library) fn is_untrusted(label: &Label) -> bool {
    matches!(label.kind, LabelKind::Input | LabelKind::Stored | LabelKind::Archive)
        && !label.traits.has(Trait::Scalar)
}

/// The facts that hold once something is proved of each label's data. A check of a URL's host or a
/// file's extension speaks for the whole only as far as that part goes.
pub(in crate::interpret) fn vouching(labels: &[Label], proved: impl Fn(&Label) -> Proof) -> Facts {
    labels.iter().filter(|label| is_untrusted(label)).fold(Facts::default(), |facts, label| {
        let proof = Proof::NONE.with(proved(label));
        if proof.is_empty() {
            return facts;
        }
        let is_constant = proof.contains(Proof::validated());
        let proof = if is_constant { proof } else { addresses::completed(label, proof) };
        let of_part = label.part_step().map(|step| lifted(label, step.id, proof));
        let of_places = (!is_constant).then(|| addresses::of_places(label, proof));
        let all = of_part.iter().chain(&of_places);
        all.fold(facts.union(&lifted(label, label.id(), proof)), |facts, more| facts.union(more))
            .union(&Facts::about([label.id()], proof))
    })
}

/// What a proof about one step of a label's way says of the data before it, of which that is a part
/// or a normalised copy.
fn lifted(label: &Label, id: DataId, mut proof: Proof) -> Facts {
    let mut facts = Facts::default();
    for (step, from) in label.derivations().skip_while(|(step, _)| step.id != id) {
        proof = step.how.lift(proof);
        if proof.is_empty() {
            break;
        }
        facts = facts.union(&Facts::about([from], proof));
    }
    facts
}

/// What holds of a URL whose host or scheme is empty. With no host it cannot be fetched, though a
/// browser may still find one in it, as in `///host` or `/\host`.
pub(super) fn without_part(label: &Label) -> Facts {
    // What is made from a host, such as its address, may be missing though the host is there.
    let Some((step, url)) = label.derivations().next().filter(|_| is_untrusted(label)) else {
        return Facts::default();
    };
    let proof = match step.how {
        Derivation::Host => OF_FETCHING.with(Property::NoHost),
        Derivation::Scheme => Proof::having(&[Property::NoScheme, Property::WebScheme]),
        _ => return Facts::default(),
    };
    Facts::about([url], proof).union(&lifted(label, url, proof))
}

/// What holds of an item that is none of these texts. Code compares only a single character with
/// one of the markup's, or of the shell's.
pub(super) fn without_characters<'t>(
    label: &Label,
    refused: impl Iterator<Item = &'t str>,
) -> Proof {
    let is_syntax = |text: &&str| text.len() == 1 && !text.contains(['.', '*', '-', '_', ' ']);
    let proof: Proof = refused.filter(is_syntax).map(Proof::lacking).collect();
    if !proof.is_empty() && label.is_item() { proof } else { Proof::NONE }
}

/// What a test of a text's first or second character proves of the text. `proved` is given the
/// character's position.
pub(super) fn of_start(characters: &[Label], proved: impl Fn(i64) -> Proof) -> Facts {
    let of_one = |label: &Label| {
        let (step, text) = label.derivations().next().filter(|_| label.prefix.is_none())?;
        let position = (0..2).find(|&position: &i64| step.id == text.derive(position))?;
        Some(Facts::about([text], Proof::NONE.with(proved(position))))
    };
    characters.iter().filter_map(of_one).fold(Facts::default(), |all, one| all.union(&one))
}

/// The same, once that character is known to be none of these.
pub(super) fn start_unlike<'t>(
    characters: &[Label],
    refused: impl Iterator<Item = &'t str> + Clone,
) -> Facts {
    of_start(characters, |position| {
        let before = if position == 0 { "" } else { "/" };
        let slashes = refused.clone().filter(|it| matches!(*it, "/" | "\\"));
        slashes.map(|it| not_starting_with(&[before, it].concat())).collect()
    })
}

/// What finding no `..` in a text, or at its start, proves of the path in it.
pub(super) fn without_dot_dot(label: &Label, is_at_start: bool) -> Proof {
    match (label.traits.has(Trait::Relative), label.traits.has(Trait::Normalised)) {
        (true, _) => *OF_PATHS,
        // Normalising has used up each `..` on the folders before it, whether or not the path left
        // them.
        (_, true) if label.prefix.is_some() => Proof::NONE,
        (_, false) if is_at_start => {
            if label.prefix.is_none() {
                Property::NotDotDot.into()
            } else {
                Proof::NONE
            }
        }
        _ => Property::NoDotDot.into(),
    }
}

pub(super) fn is_chosen_by_caller(labels: &[Label]) -> bool {
    labels.iter().any(|label| label.kind == LabelKind::Input && !label.traits.has(Trait::Scalar))
}

/// What holds of a text that does not start with this one.
pub(super) fn not_starting_with(start: &str) -> Proof {
    match start {
        "/" => Property::NoLeadingSlash.into(),
        "\\" => Property::NoLeadingBackslash.into(),
        "//" => Property::NoDoubleSlash.into(),
        "///" => Property::NoTripleSlash.into(),
        "/\\" => Property::NoSlashBackslash.into(),
        "." => Property::NotDotDot.into(),
        _ => Proof::NONE,
    }
}
