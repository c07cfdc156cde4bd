//! Groups claims before they are judged, so that a cause is judged once and its code is sent once.

use std::cmp::Reverse;
use std::collections::HashMap;

use lurcher_base::{Candidate, Location, Origin, causes};

use crate::analysis::{Claim, only_a_person_may_dismiss};
use crate::code::Listing;

/// Few enough for a model to give each its due.
const MOST_CLAIMS: usize = 16;
const MOST_REPORTS: usize = 6;

/// Of code, so that one claim's browsing does not resend too much of the others'.
const MOST_BYTES: usize = 24_000;

/// The conversations that Analysis has, the gravest first.
///
/// Claims with one cause lie side by side, where one can be seen to repeat another,
/// and so do those in one file. Hunt's reports rest on nothing but a model's word, so they are kept
/// apart from the others, and fewer share a conversation.
pub(crate) fn group<'s, 'a>(claims: Vec<Claim<'s, 'a>>) -> Vec<Vec<Claim<'s, 'a>>> {
    let candidates = Vec::from_iter(claims.iter().map(|claim| claim.evidence.candidate));
    let causes = causes(&candidates);
    let mut first_of_cause: HashMap<_, &Location> = HashMap::new();
    for (candidate, cause) in candidates.iter().zip(&causes) {
        let first = first_of_cause.entry((&candidate.rule, cause)).or_insert(&candidate.location);
        *first = (*first).min(&candidate.location);
    }
    let class = |it: &Candidate| {
        (only_a_person_may_dismiss(it), Reverse(it.confidence), it.origin == Origin::Hunt)
    };
    let mut claims = Vec::from_iter(claims.into_iter().zip(&causes));
    claims.sort_by_cached_key(|(claim, cause)| {
        let it = claim.evidence.candidate;
        let first =
            if cause.is_some() { first_of_cause[&(&it.rule, *cause)] } else { &it.location };
        (class(it), first, &it.location)
    });

    let (mut groups, mut listing) = (Vec::<Vec<Claim>>::new(), Listing::default());
    for (claim, _) in claims {
        let next = claim.evidence.candidate;
        let has_room = groups.last().is_some_and(|group| {
            let first = group[0].evidence.candidate;
            class(first) == class(next)
                && group.len()
                    < if next.origin == Origin::Hunt { MOST_REPORTS } else { MOST_CLAIMS }
                && listing.bytes() + claim.evidence.bytes_beyond(&listing) <= MOST_BYTES
        });
        if !has_room {
            groups.push(Vec::new());
            listing = Listing::default();
        }
        claim.evidence.add_code(&mut listing, usize::MAX);
        groups.last_mut().expect("one was just made").push(claim);
    }
    // At equal risk, last comes what stays in the report whatever a model says.
    groups.sort_by_key(|group| {
        let risk = group.iter().map(|claim| claim.evidence.candidate.severity).max();
        (Reverse(risk), class(group[0].evidence.candidate))
    });
    groups
}
