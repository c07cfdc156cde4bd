//! The names that code is written with, for what no value shows.

use lurcher_base::{Name, Site};
use lurcher_ir::{Argument, Binding, Expr, ExprKind, Node, Operator, walk};

use crate::interpret::Machine;
use crate::interpret::call::invoke::Invocation;

impl<'a> Machine<'a> {
    fn written_name(&self, expr: &Expr) -> Option<Name> {
        let module = self.frame.module;
        match expr.kind {
            ExprKind::Var(var) => Some(module[var.function].variables[var.var.index()].name),
            ExprKind::Free(name, _) | ExprKind::Field(_, name) => Some(name),
            ExprKind::Import(id)
                if let Binding::Name(name) = module.imports[id.index()].binding =>
            {
                Some(name)
            }
            _ => None,
        }
    }

    /// The name that starts a chain of calls, as `Order` does in `Order.objects.filter().first()`.
    pub(super) fn first_name(&self, call: &Invocation<'a>) -> Option<Name> {
        let before = |expr: &&'a Expr| match &expr.kind {
            ExprKind::Field(base, _) => Some(&**base),
            ExprKind::Call(call) if matches!(call.callee.kind, ExprKind::Field(..)) => {
                Some(&call.callee)
            }
            _ => None,
        };
        self.written_name(std::iter::successors(Some(&call.syntax?.callee), before).last()?)
    }

    /// The member whose method is called, as `Order` is in `models.Order.create()`.
    pub(super) fn receiver_member(&self, call: &Invocation<'a>) -> Option<Name> {
        let ExprKind::Field(receiver, _) = &call.syntax?.callee.kind else { return None };
        if let ExprKind::Field(_, name) = receiver.kind { Some(name) } else { None }
    }

    /// The column of each argument, where the call reads `filter(Order.shop == x)` or `findByShopAndId(x, y)`.
    pub(super) fn compared_columns(&self, call: &Invocation<'a>) -> Vec<Option<Name>> {
        let Some(syntax) = call.syntax else { return Vec::new() };
        let callee = self.written_name(&syntax.callee).unwrap_or_default();
        let listed =
            callee.split_once("By").map(|it| it.1.split("OrderBy").next().unwrap_or_default());
        if let Some(columns) = listed.filter(|it| it.starts_with(char::is_uppercase)) {
            let column =
                |name: &str| Some(Name::from(&(name.get(..1)?.to_lowercase() + &name[1..])));
            let is_joint =
                |at: &usize| *at > 0 && columns[at + "And".len()..].starts_with(char::is_uppercase);
            let joints =
                Vec::from_iter(columns.match_indices("And").map(|it| it.0).filter(is_joint));
            let starts = [0].into_iter().chain(joints.iter().map(|at| at + "And".len()));
            let ends = joints.iter().copied().chain([columns.len()]);
            return starts.zip(ends).map(|(start, end)| column(&columns[start..end])).collect();
        }
        let column = |argument: &Argument| match &argument.value().kind {
            ExprKind::Op(Operator::Equal | Operator::LooseEqual, sides)
                if let ExprKind::Field(_, name) = sides[0].kind =>
            {
                Some(name)
            }
            _ => None,
        };
        syntax.arguments.iter().map(column).collect()
    }

    /// Every name in a call, in the order of the text.
    pub(super) fn names_in(&self, call: &Invocation<'a>) -> Vec<Name> {
        fn add<'a>(machine: &Machine<'a>, node: Node<'a>, names: &mut Vec<Name>) {
            node.each_child(&mut |child| add(machine, child, names));
            if let Node::Expr(expr) = node {
                names.extend(machine.written_name(expr));
            }
        }
        let mut names = Vec::new();
        let parts = call.syntax.iter().flat_map(|it| {
            [&it.callee].into_iter().chain(it.arguments.iter().map(|it| it.value()))
        });
        parts.for_each(|part| add(self, Node::Expr(part), &mut names));
        names
    }

    /// The name of the collection that is indexed at a site, or whose method is called there.
    pub(super) fn collection_name(&self, site: Site) -> Option<Name> {
        fn collection(expr: &Expr) -> Option<&Expr> {
            match &expr.kind {
                ExprKind::Index(pair) => Some(&pair[0]),
                ExprKind::Assign(pair) => collection(&pair[0]),
                ExprKind::Call(call) if let ExprKind::Field(base, _) = &call.callee.kind => {
                    Some(base)
                }
                _ => None,
            }
        }
        let mut name = None;
        walk(&self.frame.code.body, &mut |node| match node {
            Node::Expr(expr) if name.is_none() && expr.span == site.span => {
                name = collection(expr).and_then(|it| self.written_name(it))
            }
            _ => {}
        });
        name
    }
}
