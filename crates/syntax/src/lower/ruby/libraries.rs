//! Calls by which a library reaches the project's own code, spelt out: Pundit's policies, and the
//! place to which Devise sends a caller.

use lurcher_ir::{Argument, CallStyle, Expr, FunctionKind, Stmt};

use super::calls::Written;
use super::functions::Header;
use super::{Ruby, intrinsic};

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
}
