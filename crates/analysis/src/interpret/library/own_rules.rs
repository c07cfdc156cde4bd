//! Applies a team's own rules around a call or a read, which then goes on as it would without them.
//!
//! One call may pass here twice, as a method of its receiver and as the function that this turns
//! out to be, so whatever is done here can be done again with no further effect.

use std::sync::Arc;

use lurcher_base::{Name, Site};
use lurcher_ir::FuncId;

use super::apply::project_paths;
use crate::interpret::call::invoke::Invocation;
use crate::interpret::{Flow, Machine};
use crate::spec::{self, Head, Known, Operand, Outcome, RuleId, Watch};
use crate::value::{
    ClassRef, DataId, Facts, FuncRef, Implies, Label, ObjectId, Proof, Shape, Value,
};

/// The root of the paths that name a member of anything.
const ANYTHING: &str = "?";
/// A sanitizer's result is clean to this depth of fields.
const CLEANED_DEPTH: u8 = 4;

/// The paths by which own rules know one call or read, with what they say of each.
#[derive(Clone, Default)]
pub struct Watched<'a>(Vec<(Name, Arc<Known<'a>>)>);

impl<'a> Watched<'a> {
    fn iter(&self) -> impl Iterator<Item = (Name, &Watch<'a>)> {
        self.0.iter().filter_map(|(path, known)| Some((*path, known.watch.as_deref()?)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn requirements(&self) -> impl Iterator<Item = usize> {
        self.iter().flat_map(|(_, watch)| watch.requirements.iter().copied())
    }
}

impl<'a> Machine<'a> {
    pub(in crate::interpret) fn has_own_rules(&self) -> bool {
        !self.program.specs.own.is_empty()
    }

    pub(in crate::interpret) fn watched(
        &mut self,
        paths: impl IntoIterator<Item = Name>,
    ) -> Watched<'a> {
        let known = paths.into_iter().map(|path| (path, self.known(path)));
        Watched(known.filter(|(_, known)| known.watch.is_some()).collect())
    }

    pub(in crate::interpret) fn watched_function(&mut self, function: FuncRef) -> Watched<'a> {
        if let Some(known) = self.lookups.watched_functions.get(&function) {
            return known.clone();
        }
        let name = self.program.qualified_name(function);
        let is_anonymous = self.program.function(function).name.is_empty();
        let watched = self.watched(project_paths(&name).filter(|_| !is_anonymous));
        self.lookups.watched_functions.entry(function).or_insert(watched).clone()
    }

    /// A function and all that it lies in: a decorator is run as the closure that it returns, and
    /// a class as one of its methods.
    pub(in crate::interpret) fn watched_around(&mut self, function: FuncRef) -> Watched<'a> {
        if let Some(known) = self.lookups.watched_around.get(&function) {
            return known.clone();
        }
        let name = self.program.qualified_name(function);
        let outside = name.len() - self.program.symbol(function).len();
        let ends = name.match_indices('.').map(|(at, _)| at).chain([name.len()]);
        let wholes = ends.filter(|&end| end > outside).map(|end| &name[..end]);
        let watched = self.watched(wholes.flat_map(project_paths));
        self.lookups.watched_around.entry(function).or_insert(watched).clone()
    }

    pub(in crate::interpret) fn watched_class(&mut self, class: ObjectId) -> Watched<'a> {
        let info = self.has_own_rules().then(|| self.heap.class_info(class)).flatten();
        info.map(|info| self.watched_in_class(info.code, name!(""))).unwrap_or_default()
    }

    /// With no member's name, the class itself.
    fn watched_in_class(&mut self, class: ClassRef, member: Name) -> Watched<'a> {
        if let Some(known) = self.lookups.watched_members.get(&(class, member)) {
            return known.clone();
        }
        let module = self.program.module(class.file);
        let nest = std::iter::successors(Some(class.id), |&id| module[id].outer);
        let inner = nest.fold(member.to_string(), |rest, id| format!("{}.{rest}", module[id].name));
        let outer = self.program.qualified_name(FuncRef { file: class.file, id: FuncId::BODY });
        let watched = self.watched(project_paths((outer + &inner).trim_end_matches('.')));
        self.lookups.watched_members.entry((class, member)).or_insert(watched).clone()
    }

    /// A member is known by its name alone, by its library type, and by its class and each that
    /// this extends or implements.
    pub(in crate::interpret) fn watched_member(
        &mut self,
        owner: &Value,
        name: Name,
    ) -> Watched<'a> {
        let (mut types, mut classes) = (vec![name!(ANYTHING)], Vec::new());
        for shape in self.heap.pointee(owner).shapes() {
            types.extend(self.heap.library_behind(shape).map(|it| it.path));
            let class = self.heap.class_of(shape).or(match *shape {
                Shape::Object(id) => self.heap.class_info(id).map(|_| id),
                Shape::Library(library) => library.owner,
                _ => None,
            });
            types.extend(class.iter().flat_map(|&it| self.heap.library_bases(it)));
            let lineage = class.into_iter().flat_map(|it| self.heap.lineage(it));
            classes.extend(lineage.filter_map(|it| Some(self.heap.class_info(it)?.code)));
        }
        let paths = Vec::from_iter(types.into_iter().map(|ty| self.member_path(ty, name)));
        let mut watched = self.watched(paths);
        for class in classes {
            watched.0.extend(self.watched_in_class(class, name).0);
        }
        watched
    }

    /// Makes a call by `run`.
    pub(in crate::interpret) fn watch_call(
        &mut self,
        watched: &Watched<'a>,
        call: &Invocation<'a>,
        run: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        self.note_required_guard(watched, call.site);
        watched.iter().for_each(|(path, watch)| self.judge_own(&watch.on_call, path, call));
        let mut result = run(self)?;
        for (_, watch) in watched.iter() {
            self.apply_own(&watch.on_call, call, &mut result)?;
        }
        Ok(result)
    }

    /// A value has been read: as a member of its `owner`, or by a name that stands for it.
    pub(in crate::interpret) fn watch_read(
        &mut self,
        owner: Option<(&Value, &str)>,
        mut value: Value,
        site: Site,
    ) -> Value {
        let watched = match (owner, value.single()) {
            _ if !self.has_own_rules() => return value,
            (Some((owner, name)), _) => self.watched_member(owner, name.into()),
            (None, Some(Shape::Library(library))) => self.watched([library.path]),
            (None, _) => return value,
        };
        for (path, watch) in watched.iter() {
            self.judge_own(&watch.on_read, path, &Invocation::new([], site));
            for rule in watch.on_read.calls.source.iter().flat_map(|it| it.rule.iter()) {
                // Two reads of one path are one datum, so a test of the first holds for the second.
                value = tracked(value, *rule, DataId::of((rule, path)), site);
            }
        }
        value
    }

    /// An assignment is a call of `name=` with the value and then the key.
    pub(in crate::interpret) fn watch_write(
        &mut self,
        target: &Value,
        key: &Value,
        value: &Value,
        site: Site,
    ) {
        let Some(name) = self.has_own_rules().then(|| key.as_str()).flatten() else { return };
        let watched = self.watched_member(target, format!("{name}=").as_str().into());
        let call = Invocation::new([value.clone(), key.clone()], site);
        let call = Invocation { receiver: Some(target.clone()), ..call };
        watched.iter().for_each(|(path, watch)| self.judge_own(&watch.on_call, path, &call));
    }

    fn judge_own(&mut self, known: &Known<'a>, path: Name, call: &Invocation<'a>) {
        self.probe_own(path, known, call.site);
        // A path that names a member of anything means just that, so nothing is guessed.
        self.judge_call(known, path, &Invocation { by_name: false, ..call.clone() });
    }

    fn apply_own(
        &mut self,
        known: &Known<'a>,
        call: &Invocation<'a>,
        result: &mut Value,
    ) -> Flow<()> {
        for &source in &known.calls.source {
            if self.applies(source, call) {
                self.give_own_data(source, call, result)?;
            }
        }
        for &sanitizer in &known.calls.sanitizer {
            if self.applies(sanitizer, call) {
                *result = self.with_proof(result, sanitizer.cleans.0, CLEANED_DEPTH);
            }
        }
        for &guard in &known.calls.guard {
            if self.applies(guard, call) {
                let tested = self.select_optional(&guard.arg, call, Some(result));
                let labels = self.heap.deep_labels(&tested);
                let facts = Facts::about(labels.iter().map(Label::id), guard.cleans.0);
                match guard.on {
                    Outcome::Return => self.heap.state.facts = self.heap.state.facts.union(&facts),
                    on => {
                        let implies = Implies::when(on == Outcome::True, facts);
                        *result = result.clone().implying(&implies);
                    }
                }
            }
        }
        Ok(())
    }

    fn give_own_data(
        &mut self,
        source: &spec::Source,
        call: &Invocation<'a>,
        result: &mut Value,
    ) -> Flow<()> {
        for &rule in source.rule.iter() {
            let id = DataId::of((rule, call.site));
            match source.to.as_ref().filter(|to| to.0 != Operand::of(Head::Result).0) {
                None => *result = tracked(result.clone(), rule, id, call.site),
                Some(to) => {
                    let data = tracked(Value::UNKNOWN, rule, id, call.site);
                    self.update(to, call, result, &data, false)?;
                }
            }
        }
        Ok(())
    }

    /// A copy, so that what the sanitizer was given stays as it was.
    fn with_proof(&mut self, value: &Value, proof: Proof, depth: u8) -> Value {
        let mut clean = |shape: &Shape| match *shape {
            Shape::Object(id)
                if depth > 0
                    && self.heap.object(id).is_data()
                    && !self.heap.deep_labels([&shape.clone().into()]).is_empty() =>
            {
                let mut object = self.heap.object(id).clone();
                object.values_mut().for_each(|it| *it = self.with_proof(it, proof, depth - 1));
                Some(Shape::Object(self.heap.allocate(object)))
            }
            _ => None,
        };
        value.map_shapes(&mut clean).map_labels(|label| label.proof = label.proof.with(proof))
    }
}

/// The value as a rule's data that starts here, whatever it was to that rule before.
fn tracked(value: Value, rule: RuleId, id: DataId, site: Site) -> Value {
    let others = value.labels().iter().filter(|label| label.kind != rule.label()).cloned();
    let label = Label::new(rule.label(), name!(""), id, site);
    let labels = others.chain([label]).collect();
    value.with_labels(labels)
}
