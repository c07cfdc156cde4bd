//! What the judges read of the code around a site.

use lurcher_base::{FileId, Name, Site, Span};
use lurcher_ir::{Call, Expr, ExprKind, FuncId, Function, Module, Node, Stmt, walk};

use super::Judge;
use crate::link::ImportGraph;
use crate::spec::Word;
use crate::wording::{last_name, overlap, wording_of, wording_within};

impl<'a> Judge<'a> {
    fn module_at(&self, site: Site) -> Option<&'a Module> {
        self.program.project.modules[site.file.index()].as_deref()
    }

    pub(super) fn function_at(&self, site: Site) -> Option<&'a Function> {
        let module = self.module_at(site)?;
        let id = module.function_at(site.span);
        (id != FuncId::BODY).then(|| &module[id])
    }

    /// Every statement and expression of the functions that a site lies in or holds.
    pub(super) fn walk_around(&self, site: Site, mut visit: impl FnMut(Node<'a>)) {
        let functions = self.module_at(site).into_iter().flat_map(|module| &module.functions);
        functions
            .filter(|it| overlap(it.span, site.span))
            .for_each(|it| walk(&it.body, &mut visit));
    }

    /// A file and those that import it, so that a helper is read alike in its caller's file and in
    /// one of its own.
    pub(super) fn with_importers(&self, file: FileId) -> impl Iterator<Item = FileId> {
        let imports = self.imports.get_or_init(|| ImportGraph::new(self.program.project));
        imports.importers_of(file).chain([file])
    }

    /// The calls within a site.
    pub(super) fn calls_in(&self, site: Site) -> Vec<(Span, &'a Call)> {
        let mut calls = Vec::new();
        self.walk_around(site, |node| {
            if let Node::Expr(Expr { kind: ExprKind::Call(call), span }) = node
                && site.span.contains(*span)
            {
                calls.push((*span, &**call));
            }
        });
        calls
    }

    /// The name of what the call at a site calls.
    pub(super) fn callee_at(&self, site: Site) -> Option<Name> {
        last_name(&self.calls_in(site).into_iter().find(|it| it.0 == site.span)?.1.callee)
    }

    pub(super) fn function_suggests(&self, word: Word, site: Site) -> bool {
        self.function_at(site)
            .is_some_and(|function| self.code_suggests(word, Site { span: function.span, ..site }))
    }

    pub(super) fn wording_at(&self, site: Site) -> String {
        self.module_at(site).map(|module| wording_within(module, site.span)).unwrap_or_default()
    }

    /// The words of the arguments of the annotation at a site, on a class or a function.
    pub(super) fn annotation_terms(&self, site: Site) -> String {
        let Some(module) = self.module_at(site) else { return String::new() };
        let of_classes = module.classes.iter().flat_map(|it| &it.annotations);
        let mut all = of_classes.chain(module.functions.iter().flat_map(|it| &it.annotations));
        let arguments =
            all.find(|it| it.span == site.span).into_iter().flat_map(|it| &it.arguments);
        arguments.map(|it| wording_of(module, it.value())).collect()
    }

    pub(super) fn code_suggests(&self, word: Word, site: Site) -> bool {
        self.suggests(word, &self.wording_at(site))
    }

    /// Whether a condition that suggests a word decides if the code at a site runs.
    pub(super) fn depends_on(&self, word: Word, site: Site) -> bool {
        let Some(module) = self.module_at(site) else { return false };
        let is_site = |node: Node| matches!(node, Node::Expr(it) if site.span.contains(it.span));
        let mut conditions = Vec::new();
        self.walk_around(site, |node| match node {
            Node::Stmt(Stmt::If { condition, then, otherwise }) => {
                let mut is_inside = false;
                [then, otherwise]
                    .into_iter()
                    .for_each(|it| walk(it, &mut |it| is_inside |= is_site(it)));
                conditions.extend(is_inside.then_some(condition));
            }
            Node::Expr(Expr { kind: ExprKind::Op(lurcher_ir::Operator::Choose, parts), span })
                if span.contains(site.span) =>
            {
                conditions.push(&parts[0])
            }
            _ => {}
        });
        let named = |condition: &Expr| {
            let mut names = wording_of(module, condition);
            let mut add = |node: Node| {
                if let Node::Expr(Expr { kind: ExprKind::Var(var), .. }) = node {
                    names += &module[var.function].variables[var.var.index()].name;
                }
            };
            add(Node::Expr(condition));
            Node::Expr(condition).each_child(&mut add);
            names
        };
        conditions.into_iter().any(|it| self.suggests(word, &named(it)))
    }
}
