//! Runs a function whose sink was given data of unknown origin, to learn which field that data is.
//!
//! Records reach browsers, jobs and templates in more ways than can be followed. This run starts
//! near the sink instead, and labels each field that is read from something unknown as stored data.
//! The judge then asks whether a request writes input to a column of that name.

use lurcher_base::{Name, Site};
use lurcher_ir::{Item, Parameter};

use super::run::{Outcome, Task, TaskResult};
use crate::interpret::call::invoke::Invocation;
use crate::interpret::{Event, Flow, Machine};
use crate::spec::{Harm, Presumes, RuleId, Sink};
use crate::summary::Tier;
use crate::value::{Closure, DataId, FuncRef, Kind, Label, LabelKind, Shape, Text, Trait, Value};

/// The origin of what the function was given, as opposed to a field of that.
pub const ARGUMENT: &str = "<argument>";

/// Calls that bring labels are followed for this many steps in all, and to this depth.
const STEPS: u32 = 4_000;
const DEPTH: usize = 6;
/// A call that brings none may still give a constant, or a record that it has read.
const ALLOWANCE: u32 = 60;

fn presumed(origin: Name, id: DataId, site: Site) -> Label {
    let mut label = Label::new(LabelKind::Stored, origin, id, site);
    label.traits.add(Trait::Presumed);
    label
}

impl<'a> Machine<'a> {
    pub(super) fn pages(&self) -> Vec<Task> {
        let is_page = |file| self.program.semantics(file).is_template();
        let pages = self.program.project.code().filter(|(file, _)| is_page(*file));
        let render = pages.filter_map(|(file, module)| match module.declarations.first()? {
            &(name, Item::Function(id)) if name == "render" => Some(FuncRef { file, id }),
            _ => None,
        });
        render.map(|function| Task::Page(Closure { function, scope: None })).collect()
    }

    /// Its one result holds the flows of presumed data, and nothing else.
    pub fn run_presuming(&mut self, task: &Task) -> Outcome {
        let (reads, function) = (self.heap.reads.begin(), task.function());
        (self.presumes, self.activation.task) = (true, Some(function));
        self.effort.tier = Tier::Unreached;
        self.activation.ran.push((function, false));
        if let Task::Function(closure, _) | Task::Page(closure) = task {
            let class = if let Task::Function(_, class) = task { *class } else { None };
            self.at_top_of(function.file, None, |machine| drop(machine.run_blind(*closure, class)));
            self.run_uncalled(&Value::UNKNOWN);
        }
        self.activation.events.retain(
            |it| matches!(it, Event::Flow { label, .. } if label.traits.has(Trait::Presumed)),
        );
        let events = self.activation.take_events().into();
        let reads = self.heap.reads.end(reads);
        Outcome {
            results: vec![TaskResult { route: None, events }],
            writes: Vec::new(),
            passes_input_on: false,
            unserved: Vec::new(),
            footprint: self.activation.take_footprint(reads, false),
        }
    }

    /// No summary is made or used, since the same call means something else in other runs.
    pub(in crate::interpret) fn follow_presuming(
        &mut self,
        closure: Closure,
        call: &Invocation<'a>,
    ) -> Flow {
        let is_callback = self.activation.made.contains(&closure.function)
            && self.program.function(closure.function).name.is_empty();
        if call.in_place || is_callback {
            return self.execute(closure, call);
        }
        let effort = &self.effort;
        if effort.steps > STEPS || effort.stack.len() > DEPTH || effort.is_spent() {
            return Ok(self.unfollowed(closure, false, call));
        }
        let operands = call.receiver.iter().chain(call.arguments());
        let is_plain = self.heap.content(operands, None) == crate::heap::Content::Plain
            && !self.program.semantics(closure.function.file).is_template();
        let until = self.effort.until;
        self.effort.until = until.or(is_plain.then_some(self.effort.steps + ALLOWANCE));
        let result = self.execute(closure, call);
        self.effort.until = until;
        result
    }

    /// Whether a value may be text, or hold some, that the code does not show.
    fn is_unexplained(&mut self, value: &Value) -> bool {
        value.shapes().iter().any(|shape| match shape {
            Shape::Unknown => true,
            Shape::Text(text) => text.exact().is_none(),
            Shape::Library(_) => !self.is_namespace(&shape.clone().into()),
            &Shape::Object(id) => {
                let object = self.heap.object(id);
                object.open && object.is_collection()
                    || matches!(object.kind, Kind::Library | Kind::Builder)
            }
            _ => false,
        })
    }

    pub(in crate::interpret) fn presumed_argument(
        &mut self,
        value: Value,
        parameter: &Parameter,
    ) -> Value {
        let site = self.site(parameter.span);
        let is_request = value.objects().any(|id| self.heap.object(id).kind == Kind::Library);
        if value.builtin_labels().next().is_some() || is_request || !self.is_unexplained(&value) {
            return value;
        }
        value.plus_labels([presumed(name!(ARGUMENT), DataId::of(site), site)])
    }

    /// The class of what a field is read from stands for its table.
    pub(in crate::interpret) fn presumed_field(
        &mut self,
        value: Value,
        base: &Value,
        name: Name,
        site: Site,
    ) -> Value {
        let class = base.shapes().iter().find_map(|shape| self.heap.class_of(shape));
        let class = class.map(|class| self.class_name(class));
        if value.builtin_labels().next().is_some() {
            return value.map_labels(|label| {
                if label.traits.has(Trait::Presumed) && label.trail.site == site {
                    let kept = if label.origin == ARGUMENT { name!("") } else { label.origin };
                    label.origin = class.unwrap_or(kept);
                }
            });
        }
        let may_be_record = |machine: &Self, shape: &Shape| match *shape {
            Shape::Unknown | Shape::Null | Shape::Instance(_) => true,
            Shape::Library(_) => !machine.is_namespace(&shape.clone().into()),
            Shape::Object(id) => id.is_own() && machine.heap.object(id).open,
            _ => false,
        };
        let is_described = value.shapes().iter().any(|shape| {
            self.heap.library_behind(shape).is_some_and(|it| self.known(it.path).is_named)
        });
        let is_record = base.shapes().iter().any(|shape| may_be_record(self, shape));
        if is_described || !is_record || !self.is_unexplained(&value) {
            return value;
        }
        let table = class.unwrap_or_default();
        let mut label = presumed(table, DataId::of((LabelKind::Stored, table)), site);
        label.select(name, site);
        value.plus_labels([label])
    }

    /// Notes a sink whose data has no known source, where stored data would do harm. False if the
    /// sink is not to be judged in this run.
    pub(in crate::interpret) fn note_unexplained(
        &mut self,
        sink: &Sink,
        rule: RuleId,
        value: &Value,
        labels: &[Label],
        site: Site,
    ) -> bool {
        // A sink that escapes needs a rare text, which a presumption is too weak to suggest.
        if self.program.specs.traits(rule).presumes == Presumes::Nothing
            || !sink.escapes.0.is_empty()
        {
            return !self.presumes;
        }
        let explains = |label: &Label| {
            matches!(label.kind, LabelKind::Input | LabelKind::Stored)
                && label.assumptions == 0
                && !label.traits.has(Trait::Scalar)
        };
        if self.presumes || labels.iter().any(explains) {
            return true;
        }
        let parts = self.heap.named_parts(value).into_iter().filter(|(name, _)| !name.is_empty());
        let mut parts = parts.map(|(_, part)| part).chain([value.clone()]);
        if parts.any(|part| self.is_unexplained(&part)) {
            let head = value.texts().map(Text::head).find(|head| !head.is_empty());
            let label = presumed(name!(""), DataId::of(site), site);
            if self.harm(&Label { prefix: head.map(Into::into), ..label }, sink, rule) == Harm::Full
            {
                self.activation.notes.unexplained.push((site, self.frame.function));
            }
        }
        true
    }
}
