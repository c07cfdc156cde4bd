//! Operations that call a function for each item.

use lurcher_base::Site;

use super::Operands;
use crate::interpret::Machine;
use crate::interpret::call::invoke::Invocation;
use crate::semantics::CallbackArguments;
use crate::spec::Operation;
use crate::value::{Facts, Implies, Kind, Object, Shape, Value};

impl Machine<'_> {
    pub(super) fn with_callback(
        &mut self,
        operation: Operation,
        operands: &Operands,
        site: Site,
    ) -> Option<Value> {
        use Operation::*;
        if !matches!(operation, Map | FlatMap | Filter | Find | Each | Any | Every | Reduce) {
            return None;
        }
        let (over, callback) = (operands.at(0), operands.at(1));
        let is_conversion = matches!(callback.single(), Some(Shape::Library(it)) if self.known(it.path).builtin.is_some());
        // Where one function serves lists and maps alike, no builder has a method of its name.
        let is_conversion = is_conversion
            || self.semantics().lists_take_keys
                && matches!(callback.single(), Some(Shape::Library(_)));
        let is_function = |shape: &Shape| {
            !shape.is_constant()
                && !matches!(shape, Shape::Text(_))
                && !matches!(shape, Shape::Object(id) if self.heap.object(*id).is_data())
        };
        let is_list = over.objects().any(|id| self.heap.object(id).is_collection());
        // A query builder has methods of these names too, and takes no function.
        let takes_function =
            callback.shapes().iter().any(is_function) || callback.is_null() && is_list;
        let is_iterable = is_list || self.heap.is_callable(&callback) || is_conversion;
        if !takes_function || !is_iterable {
            return None;
        }
        let is_map = over.objects().any(|id| self.heap.object(id).kind == Kind::Map);
        let ask = |machine: &mut Self, before: &[Value], key: Value, item: Value| {
            let arguments = match machine.semantics().callback_arguments {
                CallbackArguments::ItemThenKey => vec![item.clone(), key],
                CallbackArguments::KeyOfMapThenItem if is_map => vec![key, item.clone()],
                _ => vec![item.clone()],
            };
            let call = Invocation::new(before.iter().cloned().chain(arguments), site);
            if callback.is_null() {
                Some(item)
            } else {
                machine.perhaps(|machine| machine.call_value(&callback, None, &call))
            }
        };
        if !is_list && matches!(operation, Map | FlatMap) {
            // An `Optional` or a promise stands for its value, and a list of unknown shape for its
            // items.
            let item = self.any_item(&over, site);
            return Some(ask(self, &[], Value::UNKNOWN, item).unwrap_or_default());
        }
        let (mut kept, mut answers, mut total) =
            (Vec::new(), Vec::new(), operands.0.get(2).cloned());
        let results = self.mapped_items(&over, site, |machine, key, item| {
            if operation == Reduce {
                let sum = total.clone().unwrap_or(item.clone());
                total =
                    ask(machine, std::slice::from_ref(&sum), key, item).map(|next| next.join(&sum));
                return Value::UNKNOWN;
            }
            let answer = ask(machine, &[], key, item.clone()).unwrap_or_default();
            if matches!(operation, Filter | Find | Any | Every) {
                let implies = machine.implications(&answer, site);
                kept.extend(
                    (machine.truth(&answer) != Some(false))
                        .then(|| item.with_facts(&implies.if_true)),
                );
                answers.push(implies);
            }
            answer
        });
        let all = |side: fn(&Implies) -> &Facts, join: fn(&Facts, &Facts) -> Facts| {
            answers.iter().map(side).cloned().reduce(|a, b| join(&a, &b)).unwrap_or_default()
        };
        let [if_true, if_false]: [fn(&Implies) -> &Facts; 2] =
            [|it| &it.if_true, |it| &it.if_false];
        let wholes = self.heap.deep_labels([&over]);
        let if_any = Implies {
            if_true: all(if_true, Facts::common),
            if_false: all(if_false, Facts::union).of_wholes(&wholes),
            tested: None,
        };
        Some(match operation {
            Map if is_map && self.semantics().lists_take_keys => self.with_keys_of(&over, results),
            Map => results,
            FlatMap => {
                let items = Value::any_of(self.heap.flattened([results]));
                self.heap.allocated(Object { rest: items, open: true, ..Object::new(Kind::List) })
            }
            Filter
                if is_map
                    && self.semantics().lists_take_keys
                    && self
                        .heap
                        .exact_object(&over)
                        .is_some_and(|it| it.fields.len() == kept.len()) =>
            {
                let kept = self.heap.allocated(Object::sequence(Kind::List, kept));
                let map = self.with_keys_of(&over, kept);
                map.objects().for_each(|id| self.heap.object_mut(id).open = true);
                map
            }
            Filter if is_map && self.semantics().lists_take_keys => over,
            Filter if is_list => self.heap.allocated(Object {
                rest: Value::any_of(kept),
                open: true,
                ..Object::new(Kind::List)
            }),
            Filter | Find => Value::any_of(kept)
                .unwrap_or_default()
                .join(&Shape::Null.into())
                .with_implies(if_any),
            Any => Value::boolean(None).with_implies(if_any),
            Every => Value::boolean(None)
                .with_implies(Implies::when(true, all(if_true, Facts::union).of_wholes(&wholes))),
            Reduce => total.unwrap_or_default(),
            _ => over,
        })
    }

    /// The items of a list under the keys of the map that it was made from.
    fn with_keys_of(&mut self, map: &Value, list: Value) -> Value {
        let (Some(keys), Some(items)) =
            (self.heap.exact_object(map), self.heap.exact_object(&list))
        else {
            return list;
        };
        let fields =
            keys.fields.iter().zip(items.values()).map(|((key, _), item)| (*key, item.clone()));
        self.heap.allocated(Object { fields: fields.collect(), ..Object::new(Kind::Map) })
    }
}
