//! Decorators of the project's own that may be guards, though no run showed that they are.

use lurcher_base::{Name, Site, Span};
use lurcher_ir::{Expr, ExprKind, Node, walk};

use super::Served;
use crate::judge::Judge;
use crate::link::Target;
use crate::spec::Word;

impl Judge<'_> {
    /// Those that are not known as any guard and have a way to turn a caller away, with where each is
    /// applied.
    pub(in crate::judge) fn refusing_decorators(&self, served: &Served) -> Vec<(Name, Site)> {
        let (program, file) = (self.program, served.name.file);
        let Some(parent) = program.function(served.run.endpoint.function).parent else {
            return Vec::new();
        };
        let mut applied = Vec::new();
        walk(&program.module(file)[parent].body, &mut |node| {
            if let Node::Expr(Expr { kind: ExprKind::Call(call), .. }) = node
                && let ExprKind::Free(name, _) = call.callee.kind
                && (served.code.span.start..served.name.span.start)
                    .contains(&call.callee.span.start)
                && served.guards.iter().all(|guard| guard.name != name)
            {
                applied.push((name, Site { file, span: call.callee.span }));
            }
        });
        applied.retain(|&(name, _)| {
            let links = program.links(file);
            let home = match links.imported.get(&name).map(|it| links.targets[it.index()]) {
                Some(Target::File(home)) if program.has_code(home) => home,
                _ => file,
            };
            let mut decorators = program.module(home).functions.iter().filter(|it| it.name == name);
            decorators.any(|function| {
                // Its own name shows nothing of what it does.
                let span = Span { start: function.name_span.end, ..function.span };
                let site = Site { file: home, span };
                [Word::Denial, Word::Login].into_iter().any(|word| self.code_suggests(word, site))
            })
        });
        applied
    }
}
