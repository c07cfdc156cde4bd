//! Filters: the methods that a class and its ancestors list to run before some of their actions.

use lurcher_base::{Name, Site};

use super::{Effect, Endpoint, Link};
use crate::interpret::Machine;
use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::classes::{Lookup, Member};
use crate::spec::{self, Chain, Operand, Word};
use crate::value::{ClassRef, Library, ObjectId, Shape, Value};

/// A test, and the answer on which a link is run.
pub type Condition = (Value, bool);

#[derive(Clone, Debug, PartialEq)]
pub struct Filter {
    pub class: ObjectId,
    /// A method's name, or what to run.
    handler: Value,
    only: Option<Vec<Name>>,
    except: Vec<Name>,
    conditions: Vec<Condition>,
    withdraws: bool,
    is_first: bool,
    site: Site,
}

impl Filter {
    fn is_for(&self, action: Name) -> bool {
        self.only.as_ref().is_none_or(|only| only.contains(&action))
            && !self.except.contains(&action)
    }
}

impl<'a> Machine<'a> {
    pub(super) fn add_filters(&mut self, spec: &spec::Filter, call: &Invocation<'a>) {
        let mut listed = |operand: &Option<Operand>| {
            let given = self.select_optional(operand, call, None);
            (!given.is_empty()).then(|| self.heap.flattened(given))
        };
        let [only, except, only_if, skip_if, handlers] =
            [&spec.only, &spec.except, &spec.only_if, &spec.skip_if, &spec.handler]
                .map(&mut listed);
        let tests = |tests: Option<Vec<Value>>, answer| {
            tests.into_iter().flatten().map(move |test| (test, answer))
        };
        let mut conditions: Vec<_> = tests(only_if, true).chain(tests(skip_if, false)).collect();
        let [only, except] = [only, except].map(|actions| {
            let names: Option<Vec<Name>> =
                actions?.iter().map(|it| it.as_str().map(Name::from)).collect();
            // Actions that are not known may be any.
            conditions.extend(names.is_none().then_some((Value::UNKNOWN, true)));
            names
        });
        let owner = call.receiver.as_ref().and_then(Value::as_object);
        // A mixin has no base that it could have the call from.
        let lexical =
            self.frame.class.and_then(|id| self.class_object(ClassRef { file: self.file(), id }));
        let owner = owner.filter(|&id| self.heap.class_info(id).is_some());
        let Some(class) = owner.or(lexical) else { return };
        for handler in handlers.into_iter().flatten() {
            self.routing.effects.push(Effect::Filter(Filter {
                class,
                handler,
                only: only.clone(),
                except: except.clone().unwrap_or_default(),
                conditions: conditions.clone(),
                withdraws: spec.withdraws,
                is_first: spec.first,
                site: call.site,
            }));
        }
    }

    /// The filters are those of the endpoint's class and its ancestors, the furthest first.
    pub(super) fn filter_links(&mut self, filters: &[&Filter], endpoint: &Endpoint) -> Vec<Link> {
        let Some(class) = endpoint.class else { return Vec::new() };
        let action = Name::from(endpoint.name.rsplit('.').next().unwrap_or_default());
        let standard = self.program.specs.protocols[&endpoint.protocol].filters.iter();
        let standard =
            standard.filter(|&&name| self.library_filter(class, name).1).collect::<Vec<_>>();
        let mut chain: Vec<_> =
            standard.into_iter().map(|name| Link::new(Value::text(name), endpoint.site)).collect();
        for filter in filters {
            let is_same = |link: &Link| link.value == filter.handler;
            if filter.withdraws && filter.is_for(action) && !filter.conditions.is_empty() {
                let condition = match &filter.conditions[..] {
                    [(test, answer)] => (test.clone(), !answer),
                    _ => (Value::UNKNOWN, true),
                };
                let withdrawn = chain.iter_mut().filter(|link| is_same(link));
                withdrawn.for_each(|link| link.conditions.push(condition.clone()));
            } else if !filter.withdraws || filter.is_for(action) {
                // To list a filter again replaces it.
                chain.retain(|link| !is_same(link));
            }
            if !filter.withdraws && filter.is_for(action) {
                let conditions = filter.conditions.clone();
                let link = Link { conditions, ..Link::new(filter.handler.clone(), filter.site) };
                chain.insert(if filter.is_first { 0 } else { chain.len() }, link);
            }
        }
        let resolved = |link: Link| {
            let value = self.filter_callee(class, &link.value)?;
            Some(Link { value, chain: Some(Chain::Sequence), ..link })
        };
        chain.into_iter().filter_map(resolved).collect()
    }

    /// The path of a method that a class has from a library, and whether specs name it.
    fn library_filter(&mut self, class: ObjectId, name: Name) -> (Name, bool) {
        let base = self.library_base_with(class, name).unwrap_or(name!("?"));
        let path = self.member_path(base, name);
        (path, self.known(path).is_named)
    }

    /// Nothing for a library's method that is neither described nor named like a guard.
    fn filter_callee(&mut self, class: ObjectId, handler: &Value) -> Option<Value> {
        let on_instance =
            |method| Some(Shape::method(method, Shape::Instance(class).into()).into());
        let Some(name) = handler.as_str().map(Name::from) else {
            let is_block = matches!(handler.single(), Some(Shape::Function(_)));
            return if is_block { on_instance(handler.clone()) } else { Some(handler.clone()) };
        };
        if let Member::Methods(method, _) = self.class_member(class, name, Lookup::Call(None), None)
        {
            return on_instance(method);
        }
        let (path, is_named) = self.library_filter(class, name);
        let may_guard = [Word::Authenticating, Word::Authorisation, Word::Check, Word::Privilege];
        let by_name = self.member_path(name!("?"), name);
        let is_watched = !self.watched([path, by_name]).is_empty();
        (is_named || is_watched || may_guard.into_iter().any(|word| self.suggests(word, name)))
            .then(|| Shape::Library(Library::at(path)).into())
    }

    /// Whether a link's conditions hold for this request, if that can be told.
    pub(super) fn meets_conditions(&mut self, link: &Link) -> Option<bool> {
        let instance = self.handling_instance()?;
        let mut verdict = Some(true);
        for (test, wanted) in &link.conditions {
            let (before, events) = (self.heap.state.clone(), self.activation.events.len());
            let call = Invocation::new([], link.site);
            let answer = match test.as_str() {
                Some(name) => self.call_method(&instance, name.into(), false, call),
                None if self.heap.is_callable(test) => {
                    self.call_value(test, Some(&instance), &call)
                }
                None => Ok(test.clone()),
            };
            let truth = answer.ok().and_then(|answer| self.truth(&answer));
            self.heap.state = before;
            self.activation.events.truncate(events);
            match truth {
                Some(truth) if truth != *wanted => return Some(false),
                Some(_) => {}
                None => verdict = None,
            }
        }
        verdict
    }
}
