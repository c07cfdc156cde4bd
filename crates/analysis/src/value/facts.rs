//! What guards have established on the current path.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use smallvec::SmallVec;

use super::{ANY_ITEM, DataId, Derivation, Label, Proof, Trail};

/// A fact about the request as a whole.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    #[default]
    Authentication,
    Role,
    RateLimit,
    Csrf,
    Public,
    /// Inside a lock or transaction.
    Lock,
    /// A guard of unknown strength has run.
    Unresolved,
    /// Middleware that is known to guard nothing.
    Nothing,
    /// The caller administers the whole site.
    #[serde(skip)]
    Operator,
    /// The running middleware has let the request through.
    #[serde(skip)]
    HandedOn,
    /// A setting has turned a check off on this path.
    #[serde(skip)]
    Waived,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Statuses(pub u16);

impl Statuses {
    pub fn has(self, status: Status) -> bool {
        self.0 >> status as u16 & 1 == 1
    }

    /// Those that a guard can grant.
    pub fn granted(self) -> impl Iterator<Item = Status> {
        use Status::*;
        [Authentication, Role, RateLimit, Csrf, Public, Lock, Unresolved]
            .into_iter()
            .filter(move |&it| self.has(it))
    }
}

impl FromIterator<Status> for Statuses {
    fn from_iter<I: IntoIterator<Item = Status>>(statuses: I) -> Self {
        Self(statuses.into_iter().fold(0, |bits, status| bits | 1 << status as u16))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Facts {
    pub statuses: Statuses,
    /// For each piece of data, what is proved of it. Sorted by id.
    proofs: Option<Arc<[(DataId, Proof)]>>,
}

/// Facts under this id hold for all data, as when a response is declared to be JSON.
const ALL_DATA: DataId = DataId(0);

impl Facts {
    pub fn about(ids: impl IntoIterator<Item = DataId>, rules: Proof) -> Self {
        Self::new(Statuses::default(), ids.into_iter().map(|id| (id, rules)))
    }

    pub fn about_all(rules: Proof) -> Self {
        Self::about([ALL_DATA], rules)
    }

    pub fn status(status: Status) -> Self {
        let implied: &[Status] = match status {
            Status::Operator => &[Status::Role, Status::Authentication],
            Status::Role => &[Status::Authentication],
            _ => &[],
        };
        Self { statuses: implied.iter().copied().chain([status]).collect(), proofs: None }
    }

    pub fn is_empty(&self) -> bool {
        self.proofs.is_none() && self.statuses == Statuses::default()
    }

    pub fn has(&self, status: Status) -> bool {
        self.statuses.has(status)
    }

    /// What a label carries, with what is known of its data and what carries over from all that it
    /// derives from.
    pub fn proof_of(&self, label: &Label) -> Proof {
        let proof = self.proof_of_data(label);
        if self.entries().first().is_some_and(|entry| entry.0 == ALL_DATA) {
            proof.with(self.get(ALL_DATA))
        } else {
            proof
        }
    }

    /// The same, less what holds of all data in this request.
    pub fn proof_of_data(&self, label: &Label) -> Proof {
        // One bit for each id rules out most steps of a long trail without a search.
        let of_data = self.entries().iter().filter(|(id, _)| *id != ALL_DATA);
        let filter = of_data.fold(0, |bits, (id, _)| bits | id.bit());
        let along = if filter == 0 { Proof::NONE } else { self.along(&label.trail, filter) };
        if along.is_empty() { label.proof } else { label.proof.with(along) }
    }

    fn along(&self, step: &Trail, filter: u64) -> Proof {
        let earlier =
            step.previous.as_ref().map_or(Proof::NONE, |previous| self.along(previous, filter));
        let carried = if step.how == Derivation::Plain || earlier.is_empty() {
            earlier
        } else {
            step.how.carry(earlier)
        };
        if filter & step.id.bit() == 0 { carried } else { carried.with(self.get(step.id)) }
    }

    /// For facts that hold of every item: they hold of the texts and lists that the items are of,
    /// too.
    pub fn of_wholes(&self, labels: &[Label]) -> Facts {
        let ids = labels.iter().flat_map(|label| label.trail.steps()).map(|step| step.id);
        self.union(&Self::new(self.statuses, ids.map(|id| (id, self.get(id.derive(ANY_ITEM))))))
    }

    pub fn mentions(&self, id: DataId) -> bool {
        !self.get(id).is_empty()
    }

    pub fn proofs(&self) -> impl Iterator<Item = Proof> {
        self.entries().iter().map(|entry| entry.1)
    }

    /// Whether they are about the same data for every caller.
    pub fn is_closed(&self) -> bool {
        self.entries().last().is_none_or(|entry| entry.0.parameter_number().is_none())
    }

    pub fn map_ids(&self, map: impl Fn(DataId) -> DataId) -> Facts {
        if self.is_closed() {
            self.clone()
        } else {
            Self::new(self.statuses, self.entries().iter().map(|&(id, it)| (map(id), it)))
        }
    }

    pub fn union(&self, other: &Facts) -> Facts {
        let statuses = Statuses(self.statuses.0 | other.statuses.0);
        if self.proves_all_of(other) {
            Self { statuses, ..self.clone() }
        } else if other.proves_all_of(self) {
            Self { statuses, ..other.clone() }
        } else {
            Self::new(statuses, self.entries().iter().chain(other.entries()).copied())
        }
    }

    fn proves_all_of(&self, other: &Facts) -> bool {
        let is_same = std::ptr::eq(self.entries(), other.entries());
        is_same || other.entries().iter().all(|&(id, rules)| self.get(id).contains(rules))
    }

    pub fn common(&self, other: &Facts) -> Facts {
        let statuses = Statuses(self.statuses.0 & other.statuses.0);
        // Where an operator has waived a check, the path that makes it decides.
        if self.has(Status::Waived) != other.has(Status::Waived) {
            let checked = if self.has(Status::Waived) { other } else { self };
            Self { statuses, ..checked.clone() }
        } else if self.proves_all_of(other) {
            Self { statuses, ..other.clone() }
        } else {
            self.narrowed(statuses, |id, rules| rules.common(other.get(id)))
        }
    }

    pub fn without(&self, other: &Facts) -> Facts {
        let statuses = Statuses(self.statuses.0 & !other.statuses.0);
        if other.proves_all_of(self) {
            Self { statuses, proofs: None }
        } else {
            self.narrowed(statuses, |id, rules| rules.without(other.get(id)))
        }
    }

    pub fn without_proof(&self, proof: Proof) -> Facts {
        self.narrowed(self.statuses, |_, own| own.without(proof))
    }

    /// The facts about particular data, less those about the request.
    pub fn about_data(&self) -> Facts {
        self.narrowed(
            Statuses::default(),
            |id, rules| if id == ALL_DATA { Proof::NONE } else { rules },
        )
    }

    pub fn about_request(&self) -> Facts {
        self.narrowed(self.statuses, |id, rules| if id == ALL_DATA { rules } else { Proof::NONE })
    }

    /// Tells apart the values of `about_request`.
    pub fn request_bits(&self) -> u64 {
        u64::from(self.statuses.0) | u64::from(!self.get(ALL_DATA).is_empty()) << 12
    }

    fn narrowed(&self, statuses: Statuses, keep: impl Fn(DataId, Proof) -> Proof) -> Facts {
        if self.entries().iter().all(|&(id, rules)| keep(id, rules) == rules) {
            return Self { statuses, ..self.clone() };
        }
        Self::new(statuses, self.entries().iter().map(|&(id, rules)| (id, keep(id, rules))))
    }

    fn entries(&self) -> &[(DataId, Proof)] {
        self.proofs.as_deref().unwrap_or_default()
    }

    fn get(&self, id: DataId) -> Proof {
        let entries = self.entries();
        entries.binary_search_by_key(&id, |entry| entry.0).map_or(Proof::NONE, |at| entries[at].1)
    }

    fn new(statuses: Statuses, entries: impl Iterator<Item = (DataId, Proof)>) -> Self {
        let mut entries: SmallVec<[_; 8]> = entries.filter(|entry| !entry.1.is_empty()).collect();
        entries.sort_unstable_by_key(|entry| entry.0);
        entries.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            if same {
                kept.1 = kept.1.with(next.1);
            }
            same
        });
        Self { statuses, proofs: (!entries.is_empty()).then(|| entries[..].into()) }
    }
}
