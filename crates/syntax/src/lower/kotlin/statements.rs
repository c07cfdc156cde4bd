//! Statements: declarations, assignments, loops and jumps.

use lurcher_base::{Name, Span};
use lurcher_ir::{Expr, ExprKind, Stmt, TypeRef, VarId, VarRef, Variable};

use super::classes::WrittenClass;
use super::functions::{Owner, written_parameters};
use super::properties::initial_value;
use super::types::{RECEIVER_LAMBDA, or_any, type_in};
use super::{Kotlin, following, identifier, name_of, typed};
use crate::lower::control;
use crate::tree::Node;

/// What becomes of a statement's value.
pub enum Fate {
    Dropped,
    Returned,
    Stored(Expr),
}

impl Fate {
    fn apply(&self, value: Expr) -> Stmt {
        let span = value.span;
        match self {
            Self::Dropped => Stmt::Eval(value),
            Self::Returned => Stmt::Return(value, span),
            Self::Stored(place) => Stmt::Eval(place.clone().assign(value, span)),
        }
    }
}

/// The name in `name@`.
pub fn label_name(label: Node) -> Name {
    label.text().trim_end_matches('@').into()
}

impl Kotlin {
    /// Lowers the statements in a node, in a scope of their own. The last one gives the value.
    pub(super) fn block(&mut self, node: Option<Node>, fate: &Fate, out: &mut Vec<Stmt>) {
        let Some(node) = node else { return };
        self.builder.push_scope();
        self.sequence(node, fate, out);
        self.builder.pop_scope();
    }

    fn sequence(&mut self, node: Node, fate: &Fate, out: &mut Vec<Stmt>) {
        let (mut children, mut label) = (node.children().peekable(), None);
        while let Some(child) = children.next() {
            match child.kind() {
                "label" => label = Some(label_name(child)),
                "for_statement" | "while_statement" | "do_while_statement" => {
                    self.repeat(child, label.take(), out)
                }
                _ => self.statement(
                    child,
                    if children.peek().is_some() { &Fate::Dropped } else { fate },
                    out,
                ),
            }
            self.return_early_results(out);
        }
    }

    pub(super) fn statement(&mut self, node: Node, fate: &Fate, out: &mut Vec<Stmt>) {
        match node.kind() {
            "statements" | "ERROR" => self.sequence(node, fate, out),
            "property_declaration" | "destructuring_declaration" => {
                let variables =
                    node.child("variable_declaration").or(node.child("multi_variable_declaration"));
                match (variables, initial_value(node).map(|value| self.expr(value))) {
                    (Some(variables), Some(value)) => self.bind(variables, value, out),
                    (Some(variable), None) => drop(self.local(variable)),
                    (None, value) => out.extend(value.map(Stmt::Eval)),
                }
            }
            "assignment" => {
                let (place, operator, value) = self.operands(node, Vec::new());
                out.push(Stmt::Eval(self.builder.assignment(place, operator, value, node.span())));
            }
            "if_expression" => self.conditional(node, fate, out),
            "when_expression" => self.when(node, fate, out),
            "try_expression" => self.attempt(node, fate, out),
            "jump_expression" => self.jump(node, out),
            "for_statement" | "while_statement" | "do_while_statement" => {
                self.repeat(node, None, out)
            }
            "function_declaration" => self.local_function(node, out),
            "annotation" | "label" | "type_alias" | "getter" | "setter" => {}
            _ => match WrittenClass::declaration(node) {
                Some(class) => {
                    let place = self.builder.local(class.name.0, None, class.name.1);
                    out.push(Stmt::assign(
                        place,
                        Expr::new(ExprKind::Class(self.class(class, false)), node.span()),
                    ));
                }
                None => out.push(fate.apply(self.expr(node))),
            },
        }
    }

    /// Declares the variable that a node names.
    pub(super) fn local(&mut self, variable: Node) -> Expr {
        let (name, span) = name_of(variable);
        self.builder.local(name, type_in(variable), span)
    }

    /// Declares one variable with a value, or several with its components.
    pub(super) fn bind(&mut self, variables: Node, value: Expr, out: &mut Vec<Stmt>) {
        if variables.kind() != "multi_variable_declaration" {
            let place = self.local(variables);
            return out.push(self.builder.initialize(place, value));
        }
        let whole = self.builder.hold(value, out);
        for (position, variable) in
            (0..).zip(variables.children()).filter(|(_, variable)| variable.text() != "_")
        {
            let span = variable.span();
            self.bind(variable, whole.clone().index(Expr::int(position, span), span), out);
        }
    }

    fn local_function(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let (name, span) = name_of(node);
        let ty = node.field("receiver").map(|receiver| {
            let parameters = written_parameters(node.child("function_value_parameters"))
                .into_iter()
                .map(|it| it.node);
            TypeRef::new(
                RECEIVER_LAMBDA,
                [receiver].into_iter().chain(parameters).map(type_in).map(or_any).collect(),
            )
        });
        let place = self.builder.local(name, ty, span);
        let closure =
            Expr::new(ExprKind::Closure(self.function(node, Owner::Function)), node.span());
        out.push(self.builder.initialize(place, closure));
    }

    fn repeat(&mut self, node: Node, label: Option<Name>, out: &mut Vec<Stmt>) {
        let (span, written, mut body) =
            (node.span(), node.child("control_structure_body"), Vec::new());
        let over =
            (node.kind() == "for_statement").then(|| self.optional(following(node, "in"), span));
        let labels = self.builder.begin_loop(label);
        self.builder.push_scope();
        out.push(if let Some(over) = over {
            let variables =
                node.child("variable_declaration").or(node.child("multi_variable_declaration"));
            let item = self.builder.temporary_place(variables.unwrap_or(node).span());
            variables
                .into_iter()
                .for_each(|variables| self.bind(variables, item.clone(), &mut body));
            self.block(written, &Fate::Dropped, &mut body);
            control::each_loop(labels, over, None, Some(item), body)
        } else if node.kind() == "while_statement" {
            let condition = self.optional(following(node, "("), span);
            self.block(written, &Fate::Dropped, &mut body);
            control::for_loop(labels, Some(condition), Vec::new(), body)
        } else {
            // The condition sees the body's variables.
            written
                .into_iter()
                .for_each(|written| self.sequence(written, &Fate::Dropped, &mut body));
            control::do_loop(labels, body, self.optional(following(node, "("), span))
        });
        self.builder.pop_scope();
        self.builder.end_target();
    }

    fn jump(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let (span, label) = (node.span(), node.child("label").map(identifier));
        let value = node.children().find(|child| child.kind() != "label");
        let value = value.map_or_else(|| Expr::null(span), |value| self.expr(value));
        match node.tokens().next().map_or("", Node::kind) {
            "throw" => out.push(Stmt::Throw(value)),
            "break" | "break@" => out.extend(self.builder.break_to(label)),
            "continue" | "continue@" => out.extend(self.builder.continue_to(label)),
            "return" if self.is_lambda(self.builder.function_id()) => {
                self.return_through_lambda(value, span, out)
            }
            _ => out.push(Stmt::Return(value, span)),
        }
    }

    /// A bare `return` in a lambda leaves the function around it. The lambda hands the value over
    /// in a variable.
    fn return_through_lambda(&mut self, value: Expr, span: Span, out: &mut Vec<Stmt>) {
        let mut around = std::iter::successors(Some(self.builder.function_id()), |&id| {
            self.builder.module[id].parent
        });
        let function =
            around.find(|&id| !self.is_lambda(id)).expect("the file's body is not a lambda");
        let variables = &mut self.builder.module.functions[function.index()].variables;
        let result = VarRef { function, var: VarId(variables.len() as u32) };
        variables.push(Variable { name: Name::default(), is_shared: true });
        out.push(Stmt::Eval(Expr::new(ExprKind::Var(result), span).assign(value, span)));
        out.push(Stmt::Return(Expr::null(span), span));
        self.early_results.push((result, span));
    }

    /// The function may go on as well: we accept a false alarm there to avoid a miss.
    fn return_early_results(&mut self, out: &mut Vec<Stmt>) {
        let function = self.builder.function_id();
        while let Some((result, span)) =
            self.early_results.pop_if(|(result, _)| result.function == function)
        {
            let leave = Stmt::Return(Expr::new(ExprKind::Var(result), span), span);
            out.push(control::only_if(Expr::unknown(Vec::new(), span), vec![leave]));
        }
    }

    /// An expression made of statements.
    pub(super) fn statement_value(&mut self, node: Node) -> Expr {
        let (span, mut statements) = (node.span(), Vec::new());
        let result = self.builder.temporary_place(span);
        self.statement(node, &Fate::Stored(result.clone()), &mut statements);
        typed::after(statements, result, span)
    }
}
