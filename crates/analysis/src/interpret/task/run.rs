//! Runs one task against the world: entry points, or a function that none reaches.

use std::sync::Arc;

use crate::events::Event;
use crate::handover::SharedWrite;
use crate::handover::is_handed_before;
use crate::heap::State;
use crate::interpret::call::invoke::Invocation;
use crate::interpret::routing::Endpoint;
use crate::interpret::{Machine, RouteRun};
use crate::summary::{Effort, Footprint, Tier};
use crate::value::{Closure, FuncRef, ObjectId, Value};

#[derive(Clone, PartialEq)]
pub enum Task {
    /// They differ only in their method.
    Endpoints(Vec<Arc<Endpoint>>),
    /// With unknown arguments, on some instance of the class.
    Function(Closure, Option<ObjectId>),
    /// A call that set-up made, to be made again.
    Call(FuncRef, Value, Vec<Value>),
    /// A template with an unknown context. It is only run to presume.
    Page(Closure),
}

impl Task {
    pub fn route(&self) -> Option<(&str, &str)> {
        if let Task::Endpoints(endpoints) = self {
            Some((&endpoints[0].path, &endpoints[0].method))
        } else {
            None
        }
    }

    /// Whether one's outcome can stand for the other's.
    pub fn is_identical(&self, other: &Task) -> bool {
        self == other
            && self.values().into_iter().zip(other.values()).all(|(a, b)| a.is_identical(b))
    }

    fn values(&self) -> Vec<&Value> {
        match self {
            Task::Endpoints(endpoints) => endpoints.iter().flat_map(|it| it.values()).collect(),
            Task::Function(..) | Task::Page(_) => Vec::new(),
            Task::Call(_, callee, arguments) => arguments.iter().chain([callee]).collect(),
        }
    }

    pub fn function(&self) -> FuncRef {
        match self {
            Task::Endpoints(endpoints) => endpoints[0].function,
            Task::Function(closure, _) | Task::Page(closure) => closure.function,
            Task::Call(function, ..) => *function,
        }
    }
}

#[derive(Clone)]
pub struct TaskResult {
    pub route: Option<RouteRun>,
    pub events: Arc<[Event]>,
}

impl TaskResult {
    /// What the run had read before a fault is not known, so no edit leaves it standing.
    pub fn has_met_fault(&self) -> bool {
        self.events.iter().any(|event| matches!(event, Event::Lost(crate::events::Loss::Fault, _)))
    }
}

pub struct Outcome {
    /// The task's own, and those of the routes that it registered.
    pub results: Vec<TaskResult>,
    pub writes: Vec<SharedWrite>,
    /// The function returns input that another request left, or keeps it in its receiver.
    pub passes_input_on: bool,
    /// Where it registered routes that it did not serve. Sorted.
    pub unserved: Vec<lurcher_base::Site>,
    pub footprint: Arc<Footprint>,
}

impl<'a> Machine<'a> {
    /// Routes that the task registers are served only if it `serves`.
    pub fn run_task(&mut self, task: &Task, serves: bool) -> Outcome {
        self.activation.task = Some(task.function());
        let (reads, function) = (self.heap.reads.begin(), task.function());
        let (mut results, mut writes) = (Vec::new(), Vec::new());
        self.activation.ran.push((function, false));
        let (mut passes_input_on, mut unserved) = (false, Vec::new());
        match task {
            Task::Endpoints(endpoints) => {
                self.serve_all(endpoints, &State::default(), &mut results, &mut writes)
            }
            Task::Function(closure, class) => {
                self.effort.tier = Tier::Unreached;
                let first = self.heap.next_id();
                let result = self
                    .at_top_of(function.file, None, |machine| machine.run_blind(*closure, *class));
                let receiver = class.map(|_| Value::from(crate::value::Shape::Object(first)));
                let labels = self.heap.deep_labels(result.iter().flatten().chain(&receiver));
                passes_input_on = labels
                    .iter()
                    .any(|it| it.is_worth_following() && crate::handover::is_handed_on(it));
            }
            Task::Page(_) => {}
            Task::Call(_, callee, arguments) => {
                let call = Invocation {
                    in_place: true,
                    ..Invocation::new(arguments.iter().cloned(), self.program.name_site(function))
                };
                self.at_top_of(function.file, None, |machine| {
                    drop(machine.call_value(callee, None, &call))
                });
            }
        }
        if !matches!(task, Task::Endpoints(_)) {
            writes.extend(self.left_by(function));
            self.push_result(None, &mut results);
            if serves {
                self.serve_registered(&mut results, &mut writes);
            } else {
                unserved = self.routing.route_sites();
            }
            self.run_uncalled(&Value::UNKNOWN);
            self.push_result(None, &mut results);
        }
        let reads = self.heap.reads.end(reads);
        Outcome {
            results,
            writes,
            passes_input_on,
            unserved,
            footprint: self.activation.take_footprint(reads, false),
        }
    }

    /// Serves the routes that the task has registered, from the state in which it ended.
    fn serve_registered(&mut self, results: &mut Vec<TaskResult>, writes: &mut Vec<SharedWrite>) {
        let mut endpoints: Vec<_> = self.endpoints().into_iter().map(Arc::new).collect();
        endpoints.retain(|endpoint| !self.routing.has_route_in_setup(endpoint.function));
        let end = State { facts: Default::default(), ..self.heap.state.clone() };
        let (closures, classes) =
            (std::mem::take(&mut self.activation.closures), self.activation.classes.clone());
        for alike in endpoints.chunk_by(|a, b| a.runs_like(b)) {
            self.serve_all(alike, &end, results, writes);
        }
        (self.activation.closures, self.activation.classes, self.heap.state) =
            (closures, classes, end);
        self.effort = Effort::new(Tier::Unreached, None);
    }

    fn serve_all(
        &mut self,
        alike: &[Arc<Endpoint>],
        start: &State,
        results: &mut Vec<TaskResult>,
        writes: &mut Vec<SharedWrite>,
    ) {
        let mut served: Vec<(RouteRun, Vec<crate::heap::Question>, Arc<[Event]>)> = Vec::new();
        for endpoint in alike {
            let serves_it = |(run, asked, _): &&(RouteRun, Vec<_>, _)| {
                asked.iter().all(|&question| run.endpoint.answers_like(endpoint, question))
            };
            if let Some((run, _, events)) = served.iter().find(serves_it) {
                let route = Some(RouteRun { endpoint: endpoint.clone(), ..run.clone() });
                results.push(TaskResult { route, events: events.clone() });
                continue;
            }
            let own = &mut self.activation;
            (self.heap.state, self.effort) = (start.clone(), Effort::default());
            own.closures.drain(..).for_each(|(closure, _)| _ = own.made.remove(&closure.function));
            own.classes.clear();

            let run =
                self.at_top_of(endpoint.function.file, None, |machine| machine.serve(endpoint));
            let left = self.left_by(endpoint.function);
            let sources = left
                .iter()
                .flat_map(|it| it.value.labels())
                .filter(|it| !is_handed_before(it))
                .map(|it| it.source().site);
            self.activation.events.extend(sources.map(Event::HandedOn));
            writes.extend(left);
            self.push_result(run.as_ref().map(|(run, _)| run.clone()), results);
            served.extend(
                run.zip(results.last())
                    .map(|((run, asked), last)| (run, asked, last.events.clone())),
            );
            self.run_uncalled(&Value::UNKNOWN);
            self.push_result(None, results);
        }
    }

    fn left_by(&self, function: FuncRef) -> Vec<SharedWrite> {
        let is_kept = self.program.semantics(function.file).shares_memory;
        if is_kept { SharedWrite::all_in(&self.heap) } else { Vec::new() }
    }

    fn push_result(&mut self, route: Option<RouteRun>, results: &mut Vec<TaskResult>) {
        let events = self.activation.take_events();
        if route.is_some() || !events.is_empty() {
            results.push(TaskResult { route, events: events.into() });
        }
    }
}
