//! Labels: where a value came from, and the way that it took.

use std::hash::Hash;
use std::sync::Arc;

use lurcher_base::{FileId, Name, Site, Span, StepKind};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{DataId, Derivation, Origin, Proof};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum LabelKind {
    /// Chosen by the caller.
    #[default]
    Input,
    /// Read from a table or other storage.
    Stored,
    /// Who is calling, as the server knows it.
    Identity,
    Exception,
    /// The server's own configuration or environment.
    Sensitive,
    /// From a generator or clock that an outsider can predict.
    Predictable,
    /// The name of an entry in an archive.
    Archive,
    /// An object that input picked by key, which may be the prototype of all objects.
    Prototype,
    /// From a source of the team's own rule that has this position among all rules.
    #[serde(skip)]
    Tracked(u8),
}

impl LabelKind {
    /// Different for each. Own rules come after the catalogue's, of which there are dozens.
    pub fn code(self) -> u8 {
        match self {
            Self::Input => 0,
            Self::Stored => 1,
            Self::Identity => 2,
            Self::Exception => 3,
            Self::Sensitive => 4,
            Self::Predictable => 5,
            Self::Archive => 6,
            Self::Prototype => 7,
            Self::Tracked(rule) => rule,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Trait {
    /// A number, boolean, enum or id, which can carry no syntax.
    Scalar,
    /// May still be an object or a list.
    Structured,
    /// A path with `..` resolved.
    Normalised,
    /// A part of a path that replaces all before it if it is absolute.
    Restarts,
    /// The host of the URL that it derives from.
    Host,
    /// The extension or media type of the file that it derives from.
    Extension,
    /// The name that a client gave to an upload.
    FileName,
    FastHash,
    /// Written as a literal of a script, as JSON is.
    Quoted,
    /// Under a password hash, a cipher or a signature.
    Protected,
    /// Its form is checked against a schema.
    Validated,
    /// A path that is relative to a folder which the server chose, so it starts with `..` if it
    /// leaves that.
    Relative,
    /// The scheme of the URL that it derives from.
    Scheme,
    /// An IP address that a name was resolved to, or that was parsed.
    Address,
    /// Read from something of unknown origin, which may be a record.
    #[serde(skip)]
    Presumed,
    /// The result of a parser that gives nothing for a name. It marks a step, and no label keeps
    /// it.
    MaybeAddress,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Traits(u16);

impl Traits {
    pub fn bits(self) -> u16 {
        self.0
    }

    pub fn has(self, wanted: Trait) -> bool {
        self.0 >> wanted as u16 & 1 == 1
    }

    pub fn add(&mut self, added: Trait) {
        self.0 |= 1 << added as u16;
    }

    pub fn remove(&mut self, removed: Trait) {
        self.0 &= !(1 << removed as u16);
    }
}

/// How an unspecified item derives from the text or collection that holds it.
pub const ANY_ITEM: &str = "[]";

/// The steps that a label took, newest first.
#[derive(Debug)]
pub struct Trail {
    pub previous: Option<Arc<Trail>>,
    pub kind: StepKind,
    pub site: Site,
    /// What the data was after this step.
    pub id: DataId,
    pub how: Derivation,
    /// The field or constant key that this step read, if it read one.
    pub key: Option<Name>,
    pub length: u16,
}

impl Trail {
    const NO_FILE: FileId = FileId(u32::MAX);

    /// The site of a step that stands in a summary for one of its caller's trails.
    pub fn stand_in(number: usize) -> Site {
        Site { file: Self::NO_FILE, span: Span::new(number, number) }
    }

    pub fn stands_in_for(&self) -> Option<usize> {
        (self.site.file == Self::NO_FILE).then_some(self.site.span.start as usize)
    }

    pub fn steps(&self) -> impl Iterator<Item = &Trail> {
        std::iter::successors(Some(self), |step| step.previous.as_deref())
    }
}

/// No reader follows a longer trace; past it, each step replaces the last.
const MAX_TRAIL: u16 = 100;
/// Past this many of a kind, a label is dropped if one as dangerous is already there.
const MAX_INPUT_LABELS: usize = 8;
const MAX_OTHER_LABELS: usize = 4;

#[derive(Clone, Debug)]
pub struct Label {
    pub kind: LabelKind,
    pub traits: Traits,
    /// How many of its steps were guessed.
    pub assumptions: u8,
    /// What was done to it proves this. What tests prove is in `Facts`.
    pub proof: Proof,
    /// The part of the request (`query`, `cookie`), or the table.
    pub origin: Name,
    /// The last constant key on the way to it.
    pub name: Name,
    /// The skeleton of the text before it.
    pub prefix: Option<Arc<str>>,
    /// The first byte of the text after it.
    pub next: Option<u8>,
    pub trail: Arc<Trail>,
}

/// Two labels that differ only in the way they took are one.
impl PartialEq for Label {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
            && (self.kind, self.traits, self.proof) == (other.kind, other.traits, other.proof)
            && (&self.prefix, self.next) == (&other.prefix, other.next)
    }
}

impl Label {
    /// With this many guessed steps it is a lead, and more change nothing.
    pub const MANY_ASSUMPTIONS: u8 = 3;

    /// A number can only choose a record, and a guess upon a guess can only be a lead.
    pub fn is_worth_following(&self) -> bool {
        matches!(self.kind, LabelKind::Input | LabelKind::Archive | LabelKind::Tracked(_))
            && !self.traits.has(Trait::Scalar)
            && !self.is_lead()
    }

    /// Even a coarse call is shown it: input that is more than a lead, or an identity that is sure.
    pub fn is_essential(&self) -> bool {
        match self.kind {
            LabelKind::Input | LabelKind::Archive | LabelKind::Tracked(_) => !self.is_lead(),
            kind => kind == LabelKind::Identity && self.assumptions == 0,
        }
    }

    pub fn is_lead(&self) -> bool {
        self.assumptions >= 2
    }

    /// Input that comes beside a request's own data, where a browser or a proxy may have put it.
    pub fn is_in_envelope(&self) -> bool {
        self.kind == LabelKind::Input
            && (self.origin == Origin::Cookie || self.origin == Origin::Header)
    }

    /// Makes it stand for other data as well. It shows the way of the more dangerous, and proves
    /// what both do.
    pub fn mix(&mut self, mut other: Label) {
        let rank = |label: &Label| {
            (label.traits.has(Trait::Scalar), !label.proof.is_empty(), label.assumptions)
        };
        if rank(&other) < rank(self) {
            std::mem::swap(self, &mut other);
        }
        let proof = if other.traits.has(Trait::Scalar) {
            self.proof
        } else {
            self.proof.common(other.proof)
        };
        if self.trail.how != Derivation::Mixture {
            self.derive_as(Derivation::Mixture, "mixture", self.trail.site);
        }
        self.proof = proof;
    }

    /// Whether it is the same data to every caller.
    pub fn is_closed(&self) -> bool {
        self.id().parameter_number().is_none()
    }

    pub fn new(kind: LabelKind, origin: Name, id: DataId, site: Site) -> Self {
        let (traits, proof, how) = Default::default();
        let trail = Arc::new(Trail {
            previous: None,
            kind: StepKind::Source,
            site,
            id,
            how,
            key: None,
            length: 1,
        });
        Self {
            kind,
            traits,
            assumptions: 0,
            proof,
            origin,
            name: name!(""),
            prefix: None,
            next: None,
            trail,
        }
    }

    pub fn text_before(&self) -> &str {
        self.prefix.as_deref().unwrap_or_default()
    }

    /// Forgets the text around it.
    pub fn detach(&mut self) {
        (self.prefix, self.next) = (None, None);
    }

    pub fn id(&self) -> DataId {
        self.trail.id
    }

    /// Whether it is surely neither hashed nor encrypted.
    pub fn is_as_given(&self) -> bool {
        self.assumptions == 0
            && !self.traits.has(Trait::FastHash)
            && !self.traits.has(Trait::Protected)
    }

    /// Whether it is the very part that its name says, and nothing made from that.
    pub fn is_as_named(&self) -> bool {
        self.assumptions == 0
            && self.derivations().next().is_none_or(|(step, _)| step.key.is_some())
    }

    pub fn source(&self) -> &Trail {
        self.trail.steps().last().unwrap_or(&self.trail)
    }

    /// The same data, somewhere else.
    pub fn step(&mut self, kind: StepKind, site: Site) {
        if self.trail.site != site || kind == StepKind::Assumed {
            self.push(kind, site, self.id(), Derivation::Plain);
        }
    }

    /// A part or a transformation of the data. What is learnt about it says nothing about the
    /// whole.
    pub fn derive(&mut self, by: impl Hash, site: Site) {
        self.derive_as(Derivation::Plain, by, site);
    }

    pub fn derive_as(&mut self, how: Derivation, by: impl Hash, site: Site) {
        self.proof = how.carry(self.proof);
        self.push(StepKind::Flow, site, self.id().derive(by), how);
        match how {
            Derivation::Host => self.traits.add(Trait::Host),
            Derivation::Extension => self.traits.add(Trait::Extension),
            Derivation::Scheme => self.traits.add(Trait::Scheme),
            Derivation::Plain | Derivation::Deletion | Derivation::Mixture => {}
            Derivation::Address | Derivation::Slashes => {}
            Derivation::Later | Derivation::Component => self.traits.remove(Trait::Host),
            Derivation::Separation | Derivation::Decoding(_) => {
                self.traits.remove(Trait::Normalised)
            }
        }
    }

    /// The step that made it a host, a scheme or an extension.
    pub fn part_step(&self) -> Option<&Trail> {
        let parts = [
            (Trait::Host, Derivation::Host),
            (Trait::Extension, Derivation::Extension),
            (Trait::Scheme, Derivation::Scheme),
            (Trait::Address, Derivation::Address),
        ];
        let (_, how) = parts.into_iter().find(|(part, _)| self.traits.has(*part))?;
        self.trail.steps().find(|step| step.how == how)
    }

    /// The steps that made new data, newest first, each with the data that it was made from.
    pub fn derivations(&self) -> impl Iterator<Item = (&Trail, DataId)> {
        let steps = self.trail.steps().filter_map(|step| Some((step, step.previous.as_ref()?.id)));
        steps.filter(|(step, from)| step.id != *from)
    }

    /// The URLs and names whose host or address it is made from.
    pub fn places(&self) -> impl Iterator<Item = DataId> {
        let is_place = |how| matches!(how, Derivation::Host | Derivation::Address);
        self.derivations().filter(move |(step, _)| is_place(step.how)).map(|(_, from)| from)
    }

    /// Whether it is one item of a collection, or one character of a text.
    pub fn is_item(&self) -> bool {
        self.derivations()
            .take(2)
            .any(|(step, from)| step.id == from.derive(ANY_ITEM) || step.id == from.derive(0i64))
    }

    /// It is the address that it was parsed or resolved to.
    pub fn become_address(&mut self, is_sure: bool, site: Site) {
        self.derive_as(Derivation::Address, "address", site);
        if is_sure {
            self.traits.add(Trait::Address);
            self.proof = self.proof.with(super::Property::Address);
        }
    }

    /// The part under a constant key.
    pub fn select(&mut self, key: Name, site: Site) {
        self.derive(key, site);
        Arc::get_mut(&mut self.trail).expect("the step is new").key = Some(key);
        // An instance variable is named as its attribute is.
        self.name = key.strip_prefix('@').map_or(key, Name::from);
    }

    /// The fields and keys that were read on the way to it, in order.
    pub fn keys(&self) -> Vec<Name> {
        let mut keys: Vec<Name> = self.trail.steps().filter_map(|step| step.key).collect();
        keys.reverse();
        keys
    }

    pub fn assume(&mut self, site: Site) {
        self.assumptions = self.assumptions.saturating_add(1);
        self.step(StepKind::Assumed, site);
    }

    fn push(&mut self, kind: StepKind, site: Site, id: DataId, how: Derivation) {
        // A step that limits what carries over is never the one replaced.
        let is_replaced = self.trail.length >= MAX_TRAIL && self.trail.how == Derivation::Plain;
        let previous = self.trail.previous.as_ref().filter(|_| is_replaced).unwrap_or(&self.trail);
        let length = previous.length.saturating_add(1);
        self.trail = Arc::new(Trail {
            length,
            previous: Some(previous.clone()),
            kind,
            site,
            id,
            how,
            key: None,
        });
    }

    fn is_as_dangerous_as(&self, other: &Label) -> bool {
        self.kind == other.kind
            && other.proof.contains(self.proof)
            && (other.traits.has(Trait::Scalar) || !self.traits.has(Trait::Scalar))
    }
}

/// Whether `add_label` would change the list.
pub fn adds_to(labels: &[Label], label: &Label) -> bool {
    if let Some(known) = labels.iter().find(|known| *known == label) {
        return label.assumptions < known.assumptions;
    }
    let limit = if label.kind == LabelKind::Input { MAX_INPUT_LABELS } else { MAX_OTHER_LABELS };
    let same_kind = || labels.iter().filter(|known| known.kind == label.kind);
    same_kind().count() < limit || !same_kind().any(|known| known.is_as_dangerous_as(label))
}

pub fn add_label(labels: &mut Vec<Label>, label: Label) {
    if adds_to(labels, &label) {
        match labels.iter().position(|known| *known == label) {
            Some(at) => labels[at] = label,
            None => labels.push(label),
        }
    }
}
