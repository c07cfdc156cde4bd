//! What equality, a look-up or a search for a part proves.

use lurcher_base::Site;

use super::facts::{
    OF_PATHS, is_chosen_by_caller, is_untrusted, not_starting_with, of_start, start_unlike,
    vouching, without_characters, without_dot_dot, without_part,
};
use crate::interpret::Machine;
use crate::interpret::eval::branches::unanimous;
use crate::interpret::library::addresses;
use crate::spec::RuleTraits;
use crate::value::{Facts, Implies, Kind, Label, Proof, Property, Shape, Text, Trait, Value};

impl Machine<'_> {
    pub(in crate::interpret) fn equality_implies(
        &mut self,
        left: &Value,
        right: &Value,
        site: Site,
    ) -> Implies {
        self.observe_equality(left, right, site);
        let Implies { if_true: mut facts, if_false, .. } =
            self.observe_comparison(left, right, site);
        for (tested, other) in [(left, right), (right, left)] {
            let proved = match (is_chosen_by_caller(other.labels()), other.as_str()) {
                (false, Some("")) => {
                    let of_one = |label: &Label| {
                        Facts::about([label.id()], Proof::constant()).union(&without_part(label))
                    };
                    tested
                        .labels()
                        .iter()
                        .filter(|it| is_untrusted(it))
                        .map(of_one)
                        .fold(Facts::default(), |all, one| all.union(&one))
                }
                (false, Some("/")) => {
                    let leading =
                        |at| if at == 0 { Property::LeadingSlash.into() } else { Proof::NONE };
                    vouching(tested.labels(), |_| Proof::constant())
                        .union(&of_start(tested.labels(), leading))
                }
                (false, _) => vouching(tested.labels(), |_| Proof::constant()),
                // What equals a cleaned copy is as clean as the copy.
                (true, _) => {
                    let copies = other.labels().iter().filter(|it| is_untrusted(it));
                    let proof = copies.map(|it| self.proof_by_equality(it)).reduce(Proof::common);
                    vouching(tested.labels(), |_| proof.unwrap_or_default())
                }
            };
            facts = facts.union(&proved);
        }
        let if_false =
            if_false.union(&self.refusing(left, right)).union(&self.refusing(right, left));
        if right.as_str().is_some_and(|text| !text.is_empty()) {
            self.note_test(left.labels(), Proof::NONE, site);
        }
        Implies { if_true: facts, if_false, tested: None }
    }

    fn proof_by_equality(&self, copy: &Label) -> Proof {
        // A path that starts at the root and is unchanged by normalising it has no `..` in it.
        let is_resolved = copy.traits.has(Trait::Normalised) && copy.prefix.is_some();
        self.heap.state.facts.proof_of(copy).with(if is_resolved {
            Property::NoDotDot.into()
        } else {
            Proof::NONE
        })
    }

    /// What holds once a value is known to be none of these constants.
    fn refusing(&self, tested: &Value, refused: &Value) -> Facts {
        if tested.labels().is_empty() {
            return Facts::default();
        }
        let texts = || refused.texts().filter_map(Text::exact);
        let is_dot_dot = texts().any(|text| text == "..");
        let own = if is_dot_dot { Property::NotDotDot.into() } else { Proof::NONE };
        let own = own.with(self.rules_listing(refused, |traits| &traits.refused));
        let of_texts = vouching(tested.labels(), |label| {
            own.with(without_characters(label, texts())).with(self.address_unlike(label, refused))
        });
        let of_start = start_unlike(tested.labels(), Vec::from_iter(texts()).into_iter());
        of_texts.union(&of_start).union(&addresses::octet_unlike(tested, refused))
    }

    /// The same for each constant that a collection lists.
    fn refusing_all(&self, tested: &Value, container: &Value, is_keyed: bool) -> Facts {
        let objects = container.objects().map(|id| self.heap.object(id));
        let fields = objects.filter(|_| !tested.labels().is_empty()).flat_map(|it| &it.fields);
        fields.fold(Facts::default(), |facts, (key, item)| {
            facts.union(&self.refusing(tested, &if is_keyed { key.value() } else { item.clone() }))
        })
    }

    /// What finding an entry under a key proves of the key.
    pub(in crate::interpret) fn lookup_implies(
        &mut self,
        table: &Value,
        key: &Value,
        site: Site,
    ) -> Implies {
        let is_own_table = |id| {
            let object = self.heap.object(id);
            object.kind == Kind::Map && !object.fields.is_empty() && object.is_exact()
        };
        if !is_chosen_by_caller(key.labels()) || !table.as_object().is_some_and(is_own_table) {
            return Implies::default();
        }
        let Implies { if_true, if_false, .. } = self.contains(table, key, true, site).implies();
        // Every object of JavaScript also has the members of its prototype.
        let inherited = match self.semantics().prototype_key {
            Some(_) => Proof::for_rules(&["prototype-pollution"])
                .with(Property::Constant)
                .with(Proof::lacking("_")),
            None => Proof::NONE,
        };
        Implies { if_true: if_true.without_proof(inherited), if_false, tested: None }
    }

    /// With `by_key`, a list is asked for its positions, as JavaScript's `in` does.
    pub(in crate::interpret) fn contains(
        &mut self,
        container: &Value,
        item: &Value,
        by_key: bool,
        site: Site,
    ) -> Value {
        let both = [container.clone(), item.clone()];
        let is_collection = container.objects().any(|id| self.heap.object(id).is_collection());
        if !is_collection
            && (container.texts().next().is_some()
                || item.labels().is_empty() && container.labels().iter().any(is_untrusted))
        {
            let verdict = item.as_str().and_then(|part| {
                unanimous(container.shapes().iter().map(|shape| match shape {
                    Shape::Text(text) if text.skeleton.contains(part) => Some(true),
                    Shape::Text(text) => text.exact().map(|_| false),
                    _ => None,
                }))
            });
            let (lacking, seeks_dot_dot) =
                (self.proved_by_absence(item), matches!(item.as_str(), Some(".." | "../")));
            let facts = vouching(container.labels(), |it| {
                if seeks_dot_dot { without_dot_dot(it, false) } else { lacking }
            });
            self.note_search(container.labels(), item, site);
            self.observe_loose_test(container, item, site);
            let Implies { if_true, if_false, .. } = self.part_of_constant(item, container, site);
            let colons = (item.as_str() == Some(":")).then(|| addresses::with_colon(container));
            let implies = Implies {
                if_true: if_true
                    .union(&self.observe_key_test(container, item, site))
                    .union(&colons.unwrap_or_default()),
                if_false: if_false.union(&facts),
                tested: None,
            };
            return self.heap.verdict(verdict, &both, site).with_implies(implies);
        }
        let is_keyed =
            by_key || container.objects().any(|id| self.heap.object(id).kind == Kind::Map);
        let choices =
            if is_keyed { self.any_key(container, site) } else { self.any_item(container, site) };
        let verdict = self
            .heap
            .exact_object(container)
            .filter(|_| container.objects().all(|id| !self.heap.is_shared(id)))
            .and_then(|object| {
                let members: Vec<Value> = object
                    .fields
                    .iter()
                    .map(|(key, value)| if is_keyed { key.value() } else { value.clone() })
                    .collect();
                let is_known = |value: &Value| value.single().is_some_and(Shape::is_constant);
                (is_known(item) && members.iter().all(is_known))
                    .then(|| members.iter().any(|member| member.shapes() == item.shapes()))
            });
        let Implies { if_true, if_false, .. } = self.observe_comparison(&choices, item, site);
        let mut facts = if_true.union(&self.observe_key_test(&choices, item, site));
        if !is_chosen_by_caller(choices.labels()) {
            facts = facts.union(&vouching(item.labels(), |_| Proof::constant()));
        }
        // A list that names `__proto__` or `..` is one of values to refuse.
        let if_false = if_false
            .union(&self.refusing(item, &choices))
            .union(&self.refusing_all(item, container, is_keyed))
            .union(&self.refusing(&choices, item));
        // Only a path that is inside a folder has it among its ancestors.
        if item.texts().next().is_none() && !is_chosen_by_caller(item.labels()) {
            let inside = |it: &Label| match it.traits.has(Trait::Normalised) {
                true => *OF_PATHS,
                false => Proof::NONE,
            };
            facts = facts.union(&vouching(choices.labels(), inside));
        }
        self.note_test(item.labels(), Proof::NONE, site);
        let implies = Implies { if_true: facts, if_false, tested: None };
        self.heap.verdict(verdict, &both, site).with_implies(implies)
    }

    /// What is learnt of data by seeking it in a constant, which is an alphabet or a network.
    fn part_of_constant(&mut self, part: &Value, constant: &Value, site: Site) -> Implies {
        if part.labels().is_empty() || !constant.labels().is_empty() {
            return Implies::default();
        }
        if constant.texts().any(|text| addresses::is_network(&text.skeleton)) {
            return self.in_network(constant, part, site).implies();
        }
        let Some(alphabet) = constant.as_str() else { return Implies::default() };
        let characters = || alphabet.split_inclusive(|_| true);
        Implies {
            if_true: vouching(part.labels(), |_| Proof::only(alphabet)),
            if_false: vouching(part.labels(), |label| without_characters(label, characters()))
                .union(&start_unlike(part.labels(), characters())),
            tested: None,
        }
    }

    /// The rules whose traits list one of these constants.
    pub(in crate::interpret::library) fn rules_listing(
        &self,
        parts: &Value,
        list: impl Fn(&RuleTraits) -> &Vec<String>,
    ) -> Proof {
        let lists = |traits: &RuleTraits| {
            list(traits).iter().any(|it| parts.texts().any(|part| part.exact() == Some(it)))
        };
        if parts.texts().next().is_some() {
            self.program.specs.rules_where(lists)
        } else {
            Proof::NONE
        }
    }

    /// What holds of a text that has none of these constants anywhere.
    pub(in crate::interpret::library) fn proved_by_absence(&self, parts: &Value) -> Proof {
        let of_parts = parts.texts().filter_map(|text| text.exact()).map(|part| match part {
            _ if part.len() == 1 => Proof::lacking(part),
            ".." => Property::NoDotDot.into(),
            _ => not_starting_with(part),
        });
        of_parts.collect::<Proof>().with(self.rules_listing(parts, |traits| &traits.absent))
    }
}
