//! Joins the states of paths that meet.

use std::sync::Arc;

use super::{Heap, LOST, State};
use crate::value::{Facts, Kind, Merge, Object, Shape, Value};

/// One join of two paths.
struct Join {
    how: Merge,
    /// The facts that hold on one side only.
    mine: Facts,
    theirs: Facts,
    /// Whether something that the first side already had has changed.
    grew: bool,
}

impl Join {
    fn values(&mut self, mine: &mut Value, theirs: &Value) {
        if mine != theirs {
            let before = mine.clone().with_facts(&self.mine);
            *mine = before.clone().merge(&theirs.clone().with_facts(&self.theirs), self.how);
            self.grew |= mine.shapes() != before.shapes() || mine.labels() != before.labels();
        }
    }

    fn slots(&mut self, mine: &mut Option<Value>, theirs: &Option<Value>) {
        match (mine.as_mut(), theirs) {
            (Some(mine), Some(theirs)) => self.values(mine, theirs),
            (Some(mine), None) => *mine = mine.clone().with_facts(&self.mine.about_data()),
            (None, Some(theirs)) => {
                *mine = Some(theirs.clone().with_facts(&self.theirs.about_data()))
            }
            (None, None) => {}
        }
    }

    /// On the path that did not write a field of an object full of input, the field is still input.
    /// One that was rewritten from itself was most likely skipped only for being empty.
    fn keep_unwritten(&self, mine: &mut Object, theirs: &mut std::borrow::Cow<Object>) {
        let rest = mine.rest.iter().chain(&theirs.rest).flat_map(Value::labels);
        let inputs: Vec<_> =
            rest.filter(|it| it.kind == crate::value::LabelKind::Input).cloned().collect();
        let Some(site) = inputs.first().map(|label| label.trail.site) else { return };
        let whole = Value::new(Shape::Unknown, inputs);
        let unwritten = |object: &Object, other: &Object| -> Vec<_> {
            let is_new = |(key, value): &&(crate::value::Key, Value)| {
                object.get(*key).is_none()
                    && value.labels().iter().all(|it| Some(it.name) != key.name())
            };
            let keys = other.fields.iter().filter(is_new).map(|field| field.0);
            keys.map(|key| (key, super::selected(whole.clone(), key, site))).collect()
        };
        let (of_mine, of_theirs) = (unwritten(mine, theirs), unwritten(theirs, mine));
        mine.fields.extend(of_mine);
        of_theirs.into_iter().for_each(|field| theirs.to_mut().fields.push(field));
    }

    fn objects(&mut self, mine: &mut Arc<Object>, theirs: &Object) {
        if std::ptr::eq(&**mine, theirs) || **mine == *theirs {
            return;
        }
        let mine = Arc::make_mut(mine);
        let mut theirs = std::borrow::Cow::Borrowed(theirs);
        if mine.kind == Kind::List && theirs.kind == Kind::Map {
            // One path has given the list a key.
            mine.kind = Kind::Map;
        }
        if mine.holds_variables() {
            // A variable that one path has not set may be anything there.
            for (key, value) in &mut mine.fields {
                if theirs.get(*key).is_none() && value.shapes().iter().all(Shape::is_constant) {
                    *value = value.clone().join(&Value::UNKNOWN);
                }
            }
            let only_theirs = theirs.fields.iter().filter(|(key, value)| {
                value.shapes().iter().all(Shape::is_constant) && mine.get(*key).is_none()
            });
            let unset: Vec<_> = only_theirs.map(|(key, _)| (*key, Value::UNKNOWN)).collect();
            mine.fields.extend(unset);
        }
        if mine.is_sequence() && mine.fields.len() != theirs.fields.len() {
            // Of two lengths, only the shared positions stay known.
            let shared = mine.fields.len().min(theirs.fields.len());
            for side in [&mut *mine, theirs.to_mut()] {
                side.fields.split_off(shared).iter().for_each(|(_, item)| side.add_rest(item));
            }
        }
        if let (Kind::Library, Some(library)) = (&mine.kind, mine.library) {
            // On the path that did not set a field, the library's own value stands.
            let unset = |object: &Object, other: &Object| -> Vec<_> {
                other
                    .fields
                    .iter()
                    .map(|it| it.0)
                    .filter(|&key| key.name().is_some() && object.get(key).is_none())
                    .collect()
            };
            unset(mine, &theirs)
                .into_iter()
                .for_each(|key| mine.set(key, Shape::Library(library).into()));
            unset(&theirs, mine)
                .into_iter()
                .for_each(|key| theirs.to_mut().set(key, Shape::Library(library).into()));
        }
        if mine.open && theirs.open && !mine.is_sequence() {
            self.keep_unwritten(mine, &mut theirs);
        }
        if matches!(mine.kind, Kind::Instance(_)) {
            let unset = |object: &Object, other: &Object| -> Vec<_> {
                let keys = other.fields.iter().map(|field| field.0).filter(|key| key.is_private());
                // One that is only partly known may have been given anything before.
                let before = if object.open { Shape::Unknown } else { Shape::Null };
                keys.filter(|&key| object.get(key).is_none())
                    .map(|key| (key, before.clone().into()))
                    .collect()
            };
            let (of_mine, of_theirs) = (unset(mine, &theirs), unset(&theirs, mine));
            mine.fields.extend(of_mine);
            of_theirs.into_iter().for_each(|field| theirs.to_mut().fields.push(field));
        }
        let had = mine.fields.len();
        let mut matched = 0;
        for (index, (key, value)) in theirs.fields.iter().enumerate() {
            let in_step =
                mine.fields.get(index).is_some_and(|field| field.0 == *key).then_some(index);
            match in_step.or_else(|| mine.fields.iter().position(|field| field.0 == *key)) {
                Some(at) => {
                    matched += 1;
                    self.values(&mut mine.fields[at].1, value);
                }
                None => mine.fields.push((*key, value.clone().with_facts(&self.theirs))),
            }
        }
        let keys_differ = matched != had || matched != theirs.fields.len();
        self.grew |= mine.fields.len() > had || mine.rest.is_none() && theirs.rest.is_some();
        mine.open |= theirs.open || keys_differ && mine.kind == Kind::Map;
        self.slots(&mut mine.rest, &theirs.rest);
        self.slots(&mut mine.rest_keys, &theirs.rest_keys);
    }
}

/// The paths that have reached one point, joined, with the value that they bring.
#[derive(Clone, Default)]
pub struct Paths(pub Option<(State, Value)>);

impl Heap {
    /// Joins another state, and the value that it brings, into one. Says whether anything grew.
    pub fn absorb(&self, into: &mut (State, Value), other: &(State, Value), how: Merge) -> bool {
        let ((mine, value), theirs) = (into, &other.0);
        let facts = mine.facts.common(&theirs.facts);
        let mut join = Join {
            how,
            mine: mine.facts.without(&facts),
            theirs: theirs.facts.without(&facts),
            grew: false,
        };
        mine.facts = facts;
        join.values(value, &other.1);
        mine.locals
            .iter_mut()
            .zip(&theirs.locals)
            .for_each(|(mine, theirs)| join.slots(mine, theirs));
        let (mine, theirs) = (&mut mine.objects, &theirs.objects);
        mine.own.absorb(&theirs.own, &mut |mine, theirs| join.objects(mine, theirs));
        if !std::ptr::eq(mine.changed(), theirs.changed()) {
            for (id, _) in theirs.changed() {
                if let Err(at) = mine.position(*id)
                    && let Some(original) = self.original(*id)
                {
                    mine.changed_mut().insert(at, (*id, Arc::new(original.clone())));
                }
            }
            for (id, object) in mine.changed_mut() {
                join.objects(
                    object,
                    theirs.version(*id).or_else(|| self.original(*id)).unwrap_or(&LOST),
                );
            }
        }
        join.grew
    }

    pub fn add_path(&self, paths: &mut Paths, state: State, value: Value) {
        match &mut paths.0 {
            Some(joined) => drop(self.absorb(joined, &(state, value), Merge::Join)),
            None => paths.0 = Some((state, value)),
        }
    }

    /// Adds the current path, unless it has left. The caller must then set or resume a state.
    pub fn gather(&mut self, paths: &mut Paths, result: Result<Value, impl Sized>) {
        if let Ok(value) = result {
            let state = std::mem::take(&mut self.state);
            self.add_path(paths, state, value);
        }
    }

    /// Goes on from these paths, if there are any.
    pub fn resume(&mut self, paths: Paths) -> Option<Value> {
        let (state, value) = paths.0?;
        self.state = state;
        Some(value)
    }
}
