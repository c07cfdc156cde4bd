//! Registers middleware, on one router or on all.

use super::{Effect, Link, Selector, Use};
use crate::interpret::Machine;
use crate::interpret::call::invoke::Invocation;
use crate::spec::{self};
use crate::value::{Library, ObjectId, Status, Value};

impl<'a> Machine<'a> {
    pub(super) fn add_middleware(
        &mut self,
        spec: &spec::Middleware,
        library: Library,
        call: &Invocation<'a>,
        result: &mut Value,
    ) {
        let router =
            if spec.global { None } else { self.router_at(&spec.router, library, call, result) };
        let handlers = self.select(&spec.handler, call, None);
        let links = self
            .links(handlers, call)
            .into_iter()
            .map(|link| Link { chain: spec.chain, withdraws: spec.withdraws, ..link })
            .collect::<Vec<_>>();
        let actions = self.actions_named(spec, call);
        if spec.amends {
            if let Some(Effect::Use(Use { handlers: Some(earlier), .. })) =
                self.routing.effects.last_mut()
            {
                *earlier = Selector::All([earlier.clone()].into_iter().chain(actions).collect());
            }
            return;
        }
        if spec.except.is_some() {
            let named = self.select_optional(&spec.except, call, None);
            let patterns: Vec<_> =
                self.urls(named).iter().map(|it| spec.matching.pattern(it)).collect();
            for Link { value: middleware, .. } in links {
                let open =
                    self.guard_object(&[Status::Public], Vec::new(), library.path, call.site);
                let (patterns, link) = (patterns.clone(), Link::new(open, call.site));
                self.routing.effects.push(Effect::Exemption { middleware, patterns, link });
            }
            return;
        }
        if spec.narrows {
            let class_of = |link: &Link| {
                link.value
                    .single()
                    .and_then(|shape| self.heap.class_of(shape))
                    .or(link.value.as_object())
            };
            // A class that was found by its base stands for whichever instance is placed.
            let is_placed = |old: &Link| {
                links.iter().any(|new| {
                    new.value == old.value
                        || old.value.as_object().is_some_and(|it| class_of(new) == Some(it))
                })
            };
            for effect in &mut self.routing.effects {
                if let Effect::Use(earlier) = effect
                    && earlier.prefix.is_empty()
                    && earlier.handlers.is_none()
                {
                    earlier.links.retain(|old| !is_placed(old));
                }
            }
        }
        let places = self.select_optional(&spec.prefix, call, None);
        let is_class = |id: &ObjectId| self.heap.class_info(*id).is_some();
        let classes = self
            .heap
            .flattened(places.clone())
            .into_iter()
            .filter_map(|it| it.as_object().filter(is_class));
        let mut targets: Vec<_> =
            classes.map(|class| (String::new(), Some(Selector::Class(class)))).collect();
        let builders = places.iter().filter_map(|it| self.heap.class_of(it.single()?));
        targets.extend(builders.filter(|_| spec.only_actions.is_some()).map(|class| {
            (
                String::new(),
                Some(Selector::All(
                    [Selector::BuiltAs(class)].into_iter().chain(actions.clone()).collect(),
                )),
            )
        }));
        if spec.only_actions.is_some() && targets.is_empty() {
            return;
        }
        let prefixes =
            places.into_iter().filter(|it| it.texts().next().is_some() || it.as_object().is_some());
        targets.extend(self.urls(prefixes.collect()).into_iter().map(|prefix| (prefix, None)));
        targets.extend(targets.is_empty().then(Default::default));
        for (prefix, handlers) in targets.into_iter().filter(|_| spec.global || router.is_some()) {
            self.routing.effects.push(Effect::Use(Use {
                router,
                prefix,
                matching: spec.matching,
                handlers,
                links: links.clone(),
                protocols: spec.protocol.to_vec(),
                is_default: spec.default,
                home: self.home(call.site),
            }));
        }
    }
}
