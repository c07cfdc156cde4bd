//! Calls by which a library reaches the project's own code, spelt out: jobs, templates, Pundit's
//! policies, and the place to which Devise sends a caller.

use lurcher_base::Span;
use lurcher_ir::{AggregateKind, Argument, CallStyle, Expr, FunctionKind, Stmt};

use super::calls::Written;
use super::functions::Header;
use super::{BLOCK, Ruby, intrinsic, strings};
use crate::lower::control;
use crate::tree::Node;

/// The names that a template may have, with a format and without.
pub fn template_names(name: &str, span: Span) -> Expr {
    Expr::list([&format!("{name}.html"), name].map(|it| Expr::string(it, span)), span)
}

impl<'a> Ruby<'a> {
    /// `authorize(record, query)` also asks the policy that is named after the record's class.
    pub(super) fn authorization(&mut self, call: &Written<'a>) -> Option<Expr> {
        let (span, mut out) = (call.span, Vec::new());
        let given: Vec<_> = call.positional().collect();
        if given.len() != call.arguments.len() || call.block.is_some() {
            return None;
        }
        let record = self.expr(*given.first()?);
        let record = self.builder.hold(record, &mut out);
        let query = given.get(1).map(|&it| self.expr(it)).map(|it| self.builder.hold(it, &mut out));
        let arguments = [record.clone()].into_iter().chain(query.clone()).collect();
        out.push(Stmt::Eval(self.own_method(call.name, call.name_span).apply(arguments, span)));
        let mut own_call = |name: &str| self.own_method(name.into(), span).apply(Vec::new(), span);
        let suffixed = |start, end| Expr::concat(vec![start, Expr::string(end, span)], span);
        let query = query.unwrap_or_else(|| suffixed(own_call("action_name"), "?"));
        let name = suffixed(intrinsic("class_name", vec![record.clone()], span), "Policy");
        let arguments = [own_call("current_user"), record.clone()].map(Argument::Positional);
        let policy = intrinsic("class_named", vec![name], span).field("new", span);
        let policy = policy.call(arguments.into(), CallStyle::New, span);
        let answer = intrinsic("send", vec![policy, query], span);
        out.push(Stmt::Eval(intrinsic("insist", vec![answer], span)));
        Some(Expr::block(out, record, span))
    }

    /// Devise redirects to whatever a method such as `after_sign_in_path_for` gives.
    pub(super) fn redirection_after(&mut self, defined: Header) {
        if !defined.name.starts_with("after_") || !defined.name.ends_with("_path_for") {
            return;
        }
        let span = defined.name_span;
        self.method(Header::generated("<redirection>", FunctionKind::Plain, span), |ruby| {
            let resource = vec![Expr::unknown(Vec::new(), span)];
            let place = ruby.own_method(defined.name, span).apply(resource, span);
            vec![Stmt::Eval(ruby.own_method("redirect_to".into(), span).apply(vec![place], span))]
        });
    }

    /// Sidekiq and Active Job run `perform` on a new instance. The request goes on without it.
    pub(super) fn job(&mut self, call: &Written<'a>, receiver: Node<'a>) -> Option<Expr> {
        let skipped = match call.name.strip_prefix("perform_")? {
            "async" | "later" | "now" | "inline" | "sync" => 0,
            "in" | "at" => 1,
            _ => return None,
        };
        let is_set_up = receiver.field("method").is_some_and(|it| it.text() == "set");
        let class = if is_set_up { receiver.field("receiver")? } else { receiver };
        let (span, arguments) = (call.span, call.arguments.get(skipped..)?.to_vec());
        let job = self.expr(class).field("new", span).call(Vec::new(), CallStyle::New, span);
        let run =
            job.field("perform", span).call(self.arguments(arguments), CallStyle::Plain, span);
        let perhaps = control::perhaps(vec![Stmt::Eval(run)], span);
        Some(Expr::block(vec![perhaps], Expr::unknown(Vec::new(), span), span))
    }

    /// Spells out the template that `render` means, and its variables, as the arguments `<page>`
    /// and `<locals>`.
    pub(super) fn render(&mut self, call: &Written<'a>) -> Option<Expr> {
        let span = call.span;
        let (partial, first) = (call.option("partial"), call.positional().next());
        let named = partial.or(call.option("template")).or(call.option("action")).or(first)?;
        let name = strings::literal(named)?;
        let owner = self.classes.last().map(|it| super::inflection::underscored(&it.path));
        let of_controller = owner.as_deref().and_then(|it| it.strip_suffix("_controller"));
        let is_short = Some(named) == first
            && (self.view.is_some() || owner.as_ref().is_some_and(|it| it.ends_with("helper")));
        let (folder, file) =
            name.rsplit_once('/').unwrap_or((of_controller.unwrap_or_default(), &name));
        let mark = if partial.is_some() || is_short { "_" } else { "" };
        let page = template_names(&format!("{folder}/{mark}{file}"), named.span());
        let own_name = call.text_option("as").unwrap_or(file.to_owned());
        let mut locals = Vec::new();
        if let Some(given) = call.option("locals").or(call.positional().nth(1)) {
            locals.push(lurcher_ir::Entry::Spread(self.expr(given)));
        }
        for (option, is_list) in [("object", false), ("collection", true)] {
            let Some(given) = call.option(option).map(|it| self.expr(it)) else { continue };
            let item = if is_list { intrinsic("item", vec![given], span) } else { given };
            locals.push(lurcher_ir::Entry::Pair(Expr::string(&own_name, span), item));
        }
        let pairs = call.arguments.iter().filter(|it| is_short && it.kind() == "pair");
        let pairs = self.collection(AggregateKind::Map, pairs.copied().collect(), span);
        locals.push(lurcher_ir::Entry::Spread(pairs));
        let locals = Expr::aggregate(AggregateKind::Map, locals, span);
        let mut arguments = vec![
            Argument::Named("<page>".into(), page),
            Argument::Named("<locals>".into(), locals),
        ];
        let block = call.block.map(|block| self.block(block, false, false));
        arguments.extend(block.map(|block| Argument::Named(BLOCK.into(), block)));
        let status = call.option("status").map(|status| self.expr(status));
        arguments.extend(status.map(|status| Argument::Named("status".into(), status)));
        Some(self.own_method(call.name, call.name_span).call(arguments, CallStyle::Plain, span))
    }
}
