//! Clients that refuse the private network by themselves, in a transport, a dialer or a resolver.
//!
//! Each such part that the project wrote is tried on a made-up destination, to see what it has
//! proved of one that it lets through.

use lurcher_base::{Name, Site};

use super::guards::facts::OF_FETCHING;
use crate::interpret::call::invoke::Invocation;
use crate::interpret::{Event, Machine, PREPARED, Screening};
use crate::spec::{Outcome, Screen, Sending};
use crate::value::{DataId, Facts, Kind, Label, LabelKind, Library, Proof, Property, Shape, Value};

/// The member under which specs describe the parts of a type.
const CONNECT: &str = "<connect>";
/// The origin of a made-up destination.
const TRIAL: &str = "<trial>";
/// A client, its transport, a wrapper, a dialer and its hook.
const MAX_PARTS_DEEP: u8 = 6;

impl<'a> Machine<'a> {
    pub(super) fn note_sending(&mut self, send: &Sending, call: &Invocation<'a>) {
        let site = call.site;
        if send.prepares {
            return self.activation.events.push(Event::Mark { name: PREPARED.into(), site });
        }
        let clients = self.select_optional(&send.through, call, None);
        let screening = clients.iter().map(|it| self.screening(it, MAX_PARTS_DEEP, site)).max();
        let screening = screening.unwrap_or(Screening::Open);
        // A part that is being tried may hand its destination to another that screens it.
        if screening == Screening::Whole {
            let labels = self.heap.deep_labels(call.arguments());
            let tried = labels.iter().filter(|label| label.origin == TRIAL);
            let facts = Facts::about(tried.map(|label| label.source().id), *OF_FETCHING);
            self.heap.state.facts = self.heap.state.facts.union(&facts);
        }
        self.activation.events.push(Event::Sent { site, screening });
    }

    /// The least that any of the things which a client may be does. One that is not known is left
    /// out, since it is there for a test to supply.
    fn screening(&mut self, client: &Value, depth: u8, site: Site) -> Screening {
        let client = self.heap.pointee(client);
        let mut found = Vec::new();
        for shape in client.shapes().iter().filter(|_| depth > 0) {
            let own = self.heap.library_behind(shape).map(|library| library.path);
            let bases = self.heap.class_of(shape).map(|class| self.heap.library_bases(class));
            let types: Vec<Name> = own.into_iter().chain(bases.into_iter().flatten()).collect();
            let (mut best, one) = (None, client.narrowed(shape));
            for ty in types {
                let path = self.member_path(ty, name!(CONNECT));
                for &screen in &self.known(path).calls.screen {
                    let has_parts = !matches!(shape, Shape::Library(_));
                    if has_parts || screen.arg.is_none() {
                        best = best.max(Some(self.screening_by(screen, &one, depth, site)));
                    }
                }
            }
            found.extend(best);
        }
        found.into_iter().min().unwrap_or(Screening::Open)
    }

    fn screening_by(
        &mut self,
        screen: &Screen,
        client: &Value,
        depth: u8,
        site: Site,
    ) -> Screening {
        let destination = |is_address: bool| {
            let mut label = Label::new(LabelKind::Input, name!(TRIAL), DataId::of(TRIAL), site);
            label.become_address(false, site);
            if is_address {
                label.proof = Property::Address.into();
            }
            Value::new(Shape::Unknown, vec![label])
        };
        let named = vec![
            (name!("destination"), destination(false)),
            (name!("address"), destination(true)),
            (name!("next"), Shape::Library(Library::at(name!(CONNECT))).into()),
        ];
        let call =
            Invocation { receiver: Some(client.clone()), named, ..Invocation::new([], site) };
        if !self.applies(screen, &call) {
            return Screening::Open;
        }
        let Some(operand) = &screen.arg else { return Screening::Whole };
        let parts = self.select(operand, &call, None);
        let of_part = |part: &Value| match screen.with.is_empty() {
            true => self.screening(part, depth - 1, site),
            false => self.tried(screen, part, &call),
        };
        parts.iter().map(of_part).max().unwrap_or(Screening::Open)
    }

    /// Runs a hook apart from the current path, which keeps nothing of it.
    fn tried(&mut self, screen: &Screen, hook: &Value, call: &Invocation<'a>) -> Screening {
        let is_projects = |shape: &Shape| {
            matches!(shape, Shape::Function(_) | Shape::Bound(_))
                || self.heap.class_of(shape).is_some()
        };
        let Some(hook) = self.heap.pointee(hook).keeping(is_projects) else {
            return Screening::Open;
        };
        let one = |operand| Value::any_of(self.select(operand, call, None)).unwrap_or_default();
        let invocation =
            Invocation::new(screen.with.iter().map(one).collect::<Vec<_>>(), call.site);

        let (state, exits) = (self.heap.state.clone(), std::mem::take(&mut self.frame.exits));
        let (first, refusals) = (self.activation.events.len(), self.activation.refusals);
        self.heap.state.facts = Facts::default();
        let answer = match screen.method.filter(|_| !self.heap.is_callable(&hook)) {
            Some(method) => self.call_method(&hook, method, false, invocation),
            None => self.call_value(&hook, None, &invocation),
        };
        let facts = answer.map(|answer| self.facts_on(screen.on, &answer, call.site));
        let events = self.activation.events.split_off(first);
        (self.heap.state, self.frame.exits, self.activation.refusals) = (state, exits, refusals);

        let is_tried = |label: &Label| label.origin == TRIAL;
        let is_proved = if screen.calls_back {
            events.iter().any(|it| matches!(it, Event::Mark { name, .. } if *name == CONNECT))
                && !events.iter().any(|event| {
                    matches!(event, Event::Flow { rule, label, .. } if OF_FETCHING.contains(*rule) && is_tried(label))
                })
        } else {
            // A port or a method that equals a constant is harmless too, and screens nothing.
            let screens =
                |it: Proof| it.contains(*OF_FETCHING) && !it.contains(Proof::lacking("."));
            facts.is_ok_and(|facts| facts.proofs().any(screens))
        };
        let test = events.iter().find_map(|event| match event {
            Event::Tested { label, site, .. } if is_tried(label) => Some(*site),
            _ => None,
        });
        match (is_proved, test) {
            (true, Some(test)) if screen.names_only => Screening::Names(test),
            (true, _) => Screening::Whole,
            (false, test) => test.map_or(Screening::Open, Screening::Partial),
        }
    }

    /// What holds once a hook's answer has this outcome. Go's last result is its error.
    fn facts_on(&mut self, outcome: Outcome, answer: &Value, site: Site) -> Facts {
        let is_pair = answer.objects().any(|id| self.heap.object(id).kind == Kind::Tuple);
        let answer = match is_pair {
            true => self.result(answer, &Shape::Int(1).into(), &Shape::Int(2).into(), site),
            false => answer.clone(),
        };
        self.heap.state.facts.union(&match outcome {
            Outcome::Return => Facts::default(),
            Outcome::True => answer.implies().if_true,
            Outcome::False => answer.implies().if_false,
        })
    }
}
