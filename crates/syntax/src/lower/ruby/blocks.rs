//! Blocks that are control flow. They are lowered in place, so that a `return` in one leaves its
//! method and a test in one holds after it.

use lurcher_base::Name;
use lurcher_ir::{Expr, Label, Stmt};

use super::calls::Written;
use super::functions::{code_of, implicit_parameter};
use super::statements::Fate;
use super::{Ruby, parts};
use crate::lower::control;
use crate::tree::Node;

#[derive(Clone, Copy, PartialEq)]
enum Inlined {
    Items,
    ItemsWithIndex,
    Keys,
    Values,
    Forever,
    /// The block runs once, and the call gives its receiver.
    Tap,
    /// The block runs once on the receiver, and gives the call's value.
    Then,
    /// The call is made, and then the block runs once.
    Within,
    /// Rails's `respond_to`, of whose formats one is chosen.
    Formats,
    Format,
}

/// The block of a `respond_to` that is being lowered.
#[derive(Clone, Copy)]
pub struct RespondTo {
    variable: Name,
    end: Label,
    has_format: bool,
}

impl<'a> Ruby<'a> {
    /// Lowers a call that stands as a statement, unless it is an ordinary one.
    pub(super) fn special_statement(
        &mut self,
        node: Node<'a>,
        fate: &Fate,
        out: &mut Vec<Stmt>,
    ) -> bool {
        let call = Written::of(node);
        if self.is_inlined(&call) {
            self.inline(&call, fate, out);
            return true;
        }
        self.drawn_routes(&call, out)
            || self.created_table(&call, out)
            || self.class_macro(&call, out)
    }

    pub(super) fn is_inlined(&self, call: &Written) -> bool {
        self.inlined_as(call).is_some()
    }

    fn inlined_as(&self, call: &Written) -> Option<Inlined> {
        if let (Some(formats), Some(receiver)) = (self.body.formats, call.receiver)
            && receiver.text() == formats.variable.as_str()
        {
            return Some(Inlined::Format);
        }
        call.block?;
        Some(match (&*call.name, call.receiver.is_some()) {
            ("each" | "each_pair" | "reverse_each", true) if call.arguments.is_empty() => {
                Inlined::Items
            }
            ("find_each", true) => Inlined::Items,
            ("each_with_index", true) => Inlined::ItemsWithIndex,
            ("each_key", true) => Inlined::Keys,
            ("each_value", true) => Inlined::Values,
            ("loop", false) => Inlined::Forever,
            ("tap", true) => Inlined::Tap,
            ("then" | "yield_self", true) => Inlined::Then,
            ("transaction" | "with_lock" | "synchronize", _) => Inlined::Within,
            ("respond_to", false) => Inlined::Formats,
            _ => return None,
        })
    }

    pub(super) fn inline(&mut self, call: &Written<'a>, fate: &Fate, out: &mut Vec<Stmt>) {
        let (span, Some(how)) = (call.span, self.inlined_as(call)) else { return };
        let subject = match how {
            Inlined::Within => self.written_call(Written { block: None, ..call.clone() }),
            Inlined::Format => Expr::null(span),
            _ => self.optional(call.receiver, span),
        };
        let subject = self.builder.hold(subject, out);
        let (key, item) = (self.builder.temporary_place(span), self.builder.temporary_place(span));
        let given = match how {
            Inlined::Items | Inlined::Values => vec![item.clone()],
            Inlined::ItemsWithIndex => vec![item.clone(), key.clone()],
            Inlined::Keys => vec![key.clone()],
            Inlined::Formats | Inlined::Format => vec![Expr::unknown(Vec::new(), span)],
            _ => vec![subject.clone()],
        };
        let labels = self.builder.begin_loop(None);
        let outer_formats = self.body.formats;
        if how == Inlined::Formats {
            let variable = call.block.and_then(|it| code_of(it).0?.first_child());
            self.body.formats = variable.map(|it| RespondTo {
                variable: it.name(),
                end: labels.0,
                has_format: false,
            });
        }
        let gives_value = matches!(how, Inlined::Then | Inlined::Within);
        let mut body =
            self.inlined_body(call.block, given, if gives_value { fate } else { &Fate::Dropped });
        self.builder.end_target();
        let once = |body| Stmt::Block(labels.0, vec![Stmt::Block(labels.1, body)]);
        out.push(match how {
            Inlined::Items => control::each_loop(labels, subject.clone(), None, Some(item), body),
            Inlined::ItemsWithIndex | Inlined::Keys | Inlined::Values => {
                control::each_loop(labels, subject.clone(), Some(key), Some(item), body)
            }
            Inlined::Forever => control::for_loop(labels, None, Vec::new(), body),
            Inlined::Tap | Inlined::Then | Inlined::Within => once(body),
            Inlined::Formats => {
                // Rails refuses a request for a format that is not listed.
                let own = std::mem::replace(&mut self.body.formats, outer_formats);
                if own.is_some_and(|it| it.has_format) {
                    body.push(Stmt::Throw(Expr::unknown(Vec::new(), span)));
                }
                once(body)
            }
            Inlined::Format => {
                let end = self.body.formats.as_mut().map(|formats| {
                    formats.has_format = true;
                    Stmt::Break(formats.end)
                });
                let chosen = [once(body)].into_iter().chain(end).collect();
                return out.push(control::perhaps(chosen, span));
            }
        });
        if !gives_value && !matches!(fate, Fate::Dropped) {
            out.push(fate.apply_to(subject));
        }
    }

    fn inlined_body(
        &mut self,
        block: Option<Node<'a>>,
        given: Vec<Expr>,
        fate: &Fate,
    ) -> Vec<Stmt> {
        let (parameters, body) = block.map(code_of).unwrap_or_default();
        let mut out = Vec::new();
        self.in_block(|ruby| {
            match (parameters, &given[..]) {
                (Some(list), [only]) if parts(list).count() > 1 => {
                    ruby.bind(list, only.clone(), &mut out)
                }
                (Some(list), _) => {
                    parts(list).zip(given).for_each(|(it, value)| ruby.bind(it, value, &mut out))
                }
                (None, _) => {
                    for (name, value) in implicit_parameter(None, body).into_iter().zip(given) {
                        let var = ruby.declare(name);
                        out.push(Stmt::assign(ruby.builder.var(var, value.span), value));
                    }
                }
            }
            out.extend(ruby.sequence(body, fate));
        });
        out
    }

    /// Runs `lower` where new variables are a block's own.
    pub(super) fn in_block(&mut self, lower: impl FnOnce(&mut Self)) {
        self.builder.push_scope();
        self.body.locals.push(Default::default());
        lower(self);
        self.body.locals.pop();
        self.builder.pop_scope();
    }
}
