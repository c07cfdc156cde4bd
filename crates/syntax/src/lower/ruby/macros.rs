//! The calls in a class's body that stand for methods, in Ruby itself and in Active Support.

use lurcher_base::Span;
use lurcher_ir::{CallStyle, Expr, FunctionKind, ParameterKind, Stmt};

use super::calls::Written;
use super::expressions::constant_name;
use super::functions::{Header, code_of};
use super::inflection::{camelized, plural, singular, underscored};
use super::statements::Fate;
use super::{Ruby, strings};
use crate::lower::sugar;
use crate::tree::Node;

impl<'a> Ruby<'a> {
    /// False if the call is still to be made.
    pub(super) fn class_macro(&mut self, call: &Written<'a>, out: &mut Vec<Stmt>) -> bool {
        if self.classes.is_empty() || call.receiver.is_some() || self.body.method.is_some() {
            return false;
        }
        if self.is_local(call.name) {
            return false;
        }
        let body = call.block.and_then(|block| code_of(block).1);
        let names_module = call.positional().any(|it| constant_name(it).is_some());
        match &*call.name {
            "include" | "prepend" | "extend" | "register" if names_module => self.mix_in(call, out),
            "helpers" | "included" | "prepended" => {
                self.mix_in(call, out);
                out.extend(self.sequence(body, &Fate::Dropped));
            }
            "class_methods" => self.class_methods(body, out),
            name @ ("attr_reader" | "attr_writer" | "attr_accessor") => {
                for (attribute, span) in call.names() {
                    self.accessors(&attribute, name != "attr_writer", name != "attr_reader", span);
                }
            }
            "alias_method" => {
                if let [(new, span), (old, _)] = &call.names()[..] {
                    self.forwarder(new, None, old, *span);
                }
            }
            "delegate" => {
                let Some(target) = call.text_option("to") else { return false };
                let prefix = call.option("prefix").map(strings::literal);
                let prefix = prefix.map(|own| format!("{}_", own.as_ref().unwrap_or(&target)));
                for (name, span) in call.names() {
                    let own = format!("{}{name}", prefix.as_deref().unwrap_or_default());
                    self.forwarder(&own, Some(&target), &name, span);
                }
            }
            "def_delegators" => {
                let names = call.names();
                for (name, span) in names.iter().skip(1) {
                    self.forwarder(name, Some(&names[0].0), name, *span);
                }
            }
            "define_method" => {
                let (Some((name, name_span)), Some(block)) = (call.names().pop(), call.block)
                else {
                    return false;
                };
                let header = Header::generated(&name, self.kind_of_methods(), call.span);
                self.written_method(Header { name_span, ..header }, code_of(block).0, body);
            }
            "load_and_authorize_resource" | "load_resource" => {
                out.extend(self.resource_loader(call));
                return false;
            }
            _ => return self.record_macro(call),
        }
        true
    }

    /// The filter with which CanCanCan loads the records that the caller may use.
    fn resource_loader(&mut self, call: &Written) -> Option<Stmt> {
        let (span, controller) = (call.span, underscored(&self.builder.class().name));
        let own = singular(controller.strip_suffix("_controller")?);
        let name = call.names().pop().map_or(own.clone(), |it| it.0);
        let key = if name == own { "id".to_owned() } else { format!("{name}_id") };
        let class = call.option("class").and_then(|it| strings::literal(it).or(constant_name(it)));
        let model = Expr::global(class.unwrap_or(camelized(&name)).as_str(), span);
        let filter = self.closure(span, false, |ruby| {
            ruby.builder.declare_receiver();
            let this = ruby.builder.this(span);
            let mut own_call =
                |name: &str| ruby.own_method(name.into(), span).apply(Vec::new(), span);
            let allowed = model.clone().field("accessible_by", span).apply(Vec::new(), span);
            let id = own_call("params").index(Expr::string(&key, span), span);
            let field = |name: &str| this.clone().field(format!("@{name}").as_str(), span);
            let found = allowed.clone().field("find", span).apply(vec![id], span);
            let loads = vec![
                Stmt::assign(field(&name), found),
                Stmt::assign(field(&plural(&name)), allowed),
            ];
            if name != own {
                return loads;
            }
            let made =
                model.field("new", span).apply(vec![own_call(&format!("{name}_params"))], span);
            let condition =
                sugar::binary("==", own_call("action_name"), Expr::string("create", span), span);
            vec![Stmt::If {
                condition,
                then: vec![Stmt::assign(field(&name), made)],
                otherwise: loads,
            }]
        });
        Some(Stmt::Eval(self.own_method("before_action".into(), span).apply(vec![filter], span)))
    }

    fn kind_of_methods(&self) -> FunctionKind {
        match self.classes.last().is_some_and(|it| it.defines_class_methods) {
            true => FunctionKind::ClassMethod,
            false => FunctionKind::Plain,
        }
    }

    fn accessors(&mut self, name: &str, reads: bool, writes: bool, span: Span) {
        let field =
            |ruby: &mut Self| ruby.builder.this(span).field(format!("@{name}").as_str(), span);
        if reads {
            let header = Header::generated(name, self.kind_of_methods(), span);
            self.method(header, |ruby| vec![Stmt::Return(field(ruby), span)]);
        }
        if writes {
            self.method(Header::generated(name, FunctionKind::Setter, span), |ruby| {
                let value = ruby.parameter("value".into(), ParameterKind::Single, span);
                vec![Stmt::assign(field(ruby), value)]
            });
        }
    }

    pub(super) fn alias(&mut self, node: Node) {
        let name = |field| Some(node.field(field)?.text().trim_start_matches(':'));
        // An alias of a method that is then defined anew keeps the old one, which is not known.
        if let (Some(new), Some(old)) = (name("name"), name("alias")) {
            self.forwarder(new, None, old, node.span());
        }
    }

    /// A method that calls another, of `self` or of one of its members.
    fn forwarder(&mut self, name: &str, target: Option<&str>, method: &str, span: Span) {
        if name.ends_with('=') {
            return;
        }
        self.method(Header::generated(name, self.kind_of_methods(), span), |ruby| {
            ruby.forwarding_parameters(span);
            let this = ruby.builder.this(span);
            let receiver = match target {
                None => this,
                Some(field) if field.starts_with('@') => this.field(field, span),
                Some(member) => this.field(member, span).apply(Vec::new(), span),
            };
            let arguments = ruby.forwarded(|_| true, span);
            let made: Expr = receiver.field(method, span).call(arguments, CallStyle::Plain, span);
            vec![Stmt::Return(made, span)]
        });
    }
}
