//! Where each variable lives. Most are locals. Those that other code can reach by name, as an
//! included file can, are the fields of an object.

use lurcher_base::{Name, Span};
use lurcher_ir::{Expr, ExprKind, Label, Stmt};
use rustc_hash::{FxHashMap, FxHashSet};

use super::calls::called_name;
use super::names::declares_class;
use super::{Lowering, built_in, search, unknown};
use crate::tree::Node;

const SUPERGLOBALS: &[&str] =
    &["_GET", "_POST", "_REQUEST", "_COOKIE", "_FILES", "_SERVER", "_SESSION", "_ENV"];

/// What is known of the function or script being lowered.
#[derive(Default)]
pub struct Scope {
    /// The object whose fields its variables are.
    pub holder: Option<Expr>,
    /// The variables that stand for another place: references, globals and captures.
    pub aliases: FxHashMap<Name, Expr>,
    /// The instance, or in a static method the class.
    pub this: Option<Expr>,
    pub is_static: bool,
    pub class: Option<Name>,
    /// The variables whose items it writes. Only these arrays need copies of their own.
    pub changed: FxHashSet<Name>,
    /// Where `break` and `continue` go, outermost first.
    pub targets: Vec<(Label, Label)>,
}

/// What a body does with its variables.
#[derive(Default)]
pub struct Usage {
    pub changed: FxHashSet<Name>,
    /// The superglobals that it replaces as a whole.
    replaced: Vec<(Name, Span)>,
    /// The variables that are given a constant, perhaps on some paths only.
    pub flags: Vec<Name>,
    pub includes: bool,
    /// It reaches variables by names that are computed.
    pub computes_names: bool,
}

pub fn is_superglobal(name: &str) -> bool {
    SUPERGLOBALS.contains(&name)
}

pub fn is_include(node: Node) -> bool {
    matches!(
        node.kind(),
        "include_expression"
            | "include_once_expression"
            | "require_expression"
            | "require_once_expression"
    )
}

pub fn has_own_scope(node: Node) -> bool {
    declares_class(node)
        || matches!(node.kind(), "function_definition" | "anonymous_function" | "declaration_list")
}

/// Without its `$`, and any `&`.
pub fn variable_name(node: Node) -> Name {
    node.text().trim_start_matches(['&', '$', ' ']).into()
}

/// The variable that holds the array of which a place is an item.
fn array_of(mut place: Node) -> Option<Name> {
    (place.kind() == "subscript_expression").then_some(())?;
    while place.kind() == "subscript_expression" {
        place = place.first_child()?;
    }
    (place.kind() == "variable_name").then(|| variable_name(place))
}

impl Usage {
    pub fn of(body: Node) -> Self {
        let mut usage = Self::default();
        search(body, &mut |node| {
            match node.kind() {
                "assignment_expression" | "augmented_assignment_expression" => {
                    let Some(place) = node.field("left") else { return true };
                    usage.changed.extend(array_of(place));
                    if place.kind() == "variable_name" && is_superglobal(&variable_name(place)) {
                        usage.replaced.push((variable_name(place), place.span()));
                    } else if place.kind() == "variable_name"
                        && node
                            .field("right")
                            .is_some_and(|it| matches!(it.kind(), "boolean" | "integer" | "string"))
                    {
                        usage.flags.push(variable_name(place));
                    }
                }
                "unset_statement" => usage.changed.extend(node.children().filter_map(array_of)),
                "dynamic_variable_name" => usage.computes_names = true,
                "function_call_expression" => {
                    usage.computes_names |=
                        matches!(&*called_name(node), "extract" | "get_defined_vars");
                }
                _ => usage.includes |= is_include(node),
            }
            !has_own_scope(node)
        });
        usage
    }
}

/// The object that holds the global variables of the running request.
pub fn globals(span: Span) -> Expr {
    built_in("<scope>", Vec::new(), span)
}

/// The same place, as written elsewhere.
pub fn at_span(place: &Expr, span: Span) -> Expr {
    Expr { span, ..place.clone() }
}

impl Lowering<'_> {
    pub(super) fn variable(&mut self, name: Name, span: Span) -> Expr {
        if let Some(place) = self.scope.aliases.get(&name) {
            return at_span(place, span);
        }
        match (name.as_str(), &self.scope.this, &self.scope.holder) {
            ("GLOBALS", ..) => globals(span),
            (name, ..) if is_superglobal(name) => Expr::global(format!("${name}").as_str(), span),
            ("this", Some(this), _) => at_span(this, span),
            (_, _, Some(holder)) => at_span(holder, span).field(name, span),
            _ => self.local(name, span),
        }
    }

    pub(super) fn local(&mut self, name: Name, span: Span) -> Expr {
        let var = self.builder.declare_in_function(name);
        self.builder.var(var, span)
    }

    /// `$$name` and `${expression}`.
    pub(super) fn computed_variable(&mut self, node: Node) -> Expr {
        let (name, span) = (self.inner(node), node.span());
        match &self.scope.holder {
            Some(holder) => at_span(holder, span).index(name, span),
            None => unknown(span).index(name, span),
        }
    }

    /// A superglobal that is replaced, as by a cleaned copy, is from then on the body's own.
    pub(super) fn set_up_variables(&mut self, usage: Usage, out: &mut Vec<Stmt>) {
        for (name, span) in usage.replaced {
            if !self.scope.aliases.contains_key(&name) {
                let (given, own) = (self.variable(name, span), self.builder.temporary_place(span));
                out.push(Stmt::assign(own.clone(), given));
                self.scope.aliases.insert(name, own);
            }
        }
        self.scope.changed = usage.changed;
    }

    /// Lets a closure use a place of the function around it.
    pub(super) fn captured(&mut self, place: Expr) -> Expr {
        lurcher_ir::walk(&[Stmt::Eval(place.clone())], &mut |node| {
            if let lurcher_ir::Node::Expr(Expr { kind: ExprKind::Var(found), .. }) = node {
                let owner = &mut self.builder.module.functions[found.function.index()];
                owner.variables[found.var.index()].is_shared = true;
            }
        });
        place
    }

    pub(super) fn global_declaration(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let all = self.builder.hold(globals(node.span()), out);
        for variable in node.children().filter(|it| it.kind() == "variable_name") {
            let (name, span) = (variable_name(variable), variable.span());
            self.scope.aliases.insert(name, at_span(&all, span).field(name, span));
        }
    }

    /// A static variable is a top-level one that only its function knows of.
    pub(super) fn static_declaration(&mut self, node: Node) {
        for declaration in node.children() {
            let Some(variable) = declaration.field("name") else { continue };
            let (name, span) = (variable_name(variable), variable.span());
            let owner = self.builder.module.symbol(self.builder.function_id());
            let place =
                Expr::global(format!("{}::${name}", owner.replace('.', "::")).as_str(), span);
            let value = declaration.field("value").map_or(Expr::null(span), |it| self.expr(it));
            self.definitions.push(Stmt::assign(place.clone(), detached(value)));
            self.scope.aliases.insert(name, place);
        }
    }
}

/// A value that can be computed outside the function in which it is written, or else an unknown one.
pub fn detached(value: Expr) -> Expr {
    let (span, mut is_fixed, statement) = (value.span, true, [Stmt::Eval(value)]);
    lurcher_ir::walk(&statement, &mut |node| {
        if let lurcher_ir::Node::Expr(expr) = node {
            is_fixed &= !matches!(
                expr.kind,
                ExprKind::Var(_) | ExprKind::Closure(_) | ExprKind::Class(_) | ExprKind::Block(_)
            );
        }
    });
    match statement {
        [Stmt::Eval(value)] if is_fixed => value,
        _ => unknown(span),
    }
}
