//! The methods that a model of Active Record, Mongoid or Sequel declares: associations, as the
//! queries that they make, scopes, and columns that a validation limits.

use lurcher_base::Span;
use lurcher_ir::{
    Argument, CallStyle, Expr, ExprKind, Field, FunctionKind, Operator, ParameterKind, Stmt,
};

use super::calls::{Written, symbol_key};
use super::functions::{Header, code_of};
use super::inflection::{camelized, singular, underscored};
use super::{Ruby, intrinsic, parts};
use crate::tree::Node;

/// The options with which a validation is not always made.
const CONDITIONS: &[&str] = &["if", "unless", "on"];
/// Those that say nothing of what a text may hold.
const PLAIN_OPTIONS: &[&str] = &[
    "presence",
    "absence",
    "length",
    "uniqueness",
    "confirmation",
    "exclusion",
    "allow_nil",
    "allow_blank",
    "if",
    "unless",
    "on",
    "message",
    "maximum",
    "minimum",
    "within",
    "in",
    "scope",
    "case_sensitive",
];

/// What a validation lets into a column.
#[derive(Clone, Copy)]
enum Limit<'a> {
    Choices(Node<'a>),
    Format(Node<'a>),
    Number,
    Unknown,
}

impl<'a> Ruby<'a> {
    /// False if the call is still to be made.
    pub(super) fn record_macro(&mut self, call: &Written<'a>) -> bool {
        if matches!(&*call.name, "has_secure_password" | "devise") {
            self.hashed_password(call.span);
            return true;
        }
        let Some((name, name_span)) = call.names().into_iter().next() else { return false };
        let owner = underscored(&self.builder.class().name);
        let own_key = call.text_option("foreign_key");
        match &*call.name {
            "belongs_to" | "many_to_one" => {
                let key = own_key.unwrap_or(format!("{name}_id"));
                let column =
                    Field { name: key.as_str().into(), span: name_span, ..Field::default() };
                self.builder.class().fields.push(column);
                self.association(call, &name, &name, "find_by", ("id", &key));
            }
            kind @ ("has_one"
            | "one_to_one"
            | "has_many"
            | "one_to_many"
            | "many_to_many"
            | "has_and_belongs_to_many") => {
                let key = own_key.unwrap_or(format!("{owner}_id"));
                let model = call.text_option("source").unwrap_or(name.clone());
                match kind.ends_with("one") {
                    true => self.association(call, &name, &model, "find_by", (&key, "id")),
                    false => {
                        self.association(call, &name, &singular(&model), "where", (&key, "id"))
                    }
                }
            }
            "scope" => {
                let is_code = |it: &Node| it.kind() == "lambda" || it.field("block").is_some();
                let Some(code) = call.positional().find(is_code) else { return false };
                let header = Header::generated(&name, FunctionKind::ClassMethod, call.span);
                let (parameters, body) = code_of(code);
                self.written_method(Header { name_span, ..header }, parameters, body);
            }
            "enum" => self.validated_column(&name, Limit::Number, name_span),
            kind if kind.starts_with("validates") => return self.validation(call),
            _ => return false,
        }
        true
    }

    /// Setting a password stores its hash.
    fn hashed_password(&mut self, span: Span) {
        for name in ["password", "password_confirmation"] {
            self.method(Header::generated(name, FunctionKind::Setter, span), |ruby| {
                let plain = ruby.parameter("plain".into(), ParameterKind::Single, span);
                let hash = Expr::global("::BCrypt::Password", span).field("create", span);
                let column = ruby.builder.this(span).field("password_digest", span);
                vec![Stmt::assign(column, hash.apply(vec![plain], span))]
            });
        }
    }

    /// `create_table` in a schema or a migration, as the statement that it stands for.
    pub(super) fn created_table(&mut self, call: &Written<'a>, out: &mut Vec<Stmt>) -> bool {
        if call.name != "create_table" {
            return false;
        }
        let body = call.block.and_then(|block| code_of(block).1);
        let (Some((table, _)), Some(body)) = (call.names().into_iter().next(), body) else {
            return false;
        };
        let columns = parts(body).map(Written::of).filter_map(|line| {
            let (name, _) = line.names().into_iter().next()?;
            match &*line.name {
                "index" | "check_constraint" | "foreign_key" => None,
                "references" | "belongs_to" => Some(format!("{name}_id integer")),
                ty => Some(format!("{name} {ty}")),
            }
        });
        let statement = format!("CREATE TABLE {table} ({})", Vec::from_iter(columns).join(", "));
        out.push(Stmt::Eval(Expr::string(&statement, call.name_span)));
        true
    }

    /// `Model.query(column: self.key)`.
    fn association(
        &mut self,
        call: &Written,
        name: &str,
        model: &str,
        query: &str,
        (column, key): (&str, &str),
    ) {
        let span = call.span;
        let model = call.text_option("class_name").unwrap_or(camelized(model));
        let is_polymorphic = call.option("polymorphic").is_some();
        self.method(Header::generated(name, FunctionKind::Plain, span), |ruby| {
            let key = ruby.builder.this(span).field(key, span).apply(Vec::new(), span);
            let model = if is_polymorphic { "::ActiveRecord::Base" } else { &model };
            let condition = vec![Argument::Named(column.into(), key)];
            let query = Expr::global(model, span).field(query, span);
            vec![Stmt::Return(query.call(condition, CallStyle::Plain, span), span)]
        });
    }

    /// A column that is always validated only ever holds what passes.
    fn validation(&mut self, call: &Written<'a>) -> bool {
        let setting = |validator: &str, keys: &[&str]| {
            if call.name == format!("validates_{validator}_of").as_str() {
                return keys.iter().find_map(|key| call.option(key));
            }
            let given = call.option(validator)?;
            let is_for = |keys: &[&str], pair: Node| {
                symbol_key(pair).is_some_and(|key| keys.contains(&key.as_str()))
            };
            match given.kind() {
                "hash" if parts(given).any(|it| is_for(CONDITIONS, it)) => None,
                "hash" => parts(given).find(|&it| is_for(keys, it))?.field("value"),
                _ => Some(given),
            }
        };
        let (format, choices) = (setting("format", &["with"]), setting("inclusion", &["in"]));
        let is_number = call.option("numericality").is_some();
        let mut keys = call.arguments.iter().filter_map(|it| symbol_key(*it));
        let limit = choices.map(Limit::Choices).or(format.map(Limit::Format));
        let limit = match limit.or(is_number.then_some(Limit::Number)) {
            None if keys.any(|it| !PLAIN_OPTIONS.contains(&it.as_str())) => Limit::Unknown,
            Some(limit) if CONDITIONS.iter().all(|it| call.option(it).is_none()) => limit,
            _ => return false,
        };
        for (name, span) in call.names() {
            self.validated_column(&name, limit, span);
        }
        true
    }

    /// The columns of which the class's own code says that they are wrong, by `errors.add`.
    pub(super) fn checked_columns(&mut self, body: Node<'a>) {
        let is_complaint = |call: &Node| {
            call.field("method").is_some_and(|it| it.text() == "add")
                && call.field("receiver").is_some_and(|it| it.text() == "errors")
        };
        for call in body.descendants().filter(|it| it.kind() == "call").filter(is_complaint) {
            if let Some((name, span)) = Written::of(call).names().into_iter().next() {
                self.validated_column(&name, Limit::Unknown, span);
            }
        }
    }

    fn validated_column(&mut self, name: &str, limit: Limit<'a>, span: Span) {
        let Some(class) = self.builder.current_class() else { return };
        let module = &self.builder.module;
        let mut methods = module[class].methods.iter().map(|&id| &module[id]);
        if methods.any(|it| it.name == name && it.kind == FunctionKind::Plain) {
            return;
        }
        self.method(Header::generated(name, FunctionKind::Plain, span), |ruby| {
            let above = Expr::new(ExprKind::Super(ruby.builder.this(span).into()), span);
            let mut out = Vec::new();
            let value =
                ruby.builder.hold(above.field(name, span).apply(Vec::new(), span), &mut out);
            let checked = intrinsic("checked", vec![value.clone()], span);
            let is_plain = |it: Node| {
                it.kind() == "regex" && parts(it).all(|part| part.kind() != "interpolation")
            };
            let kept = match limit {
                Limit::Format(pattern) if is_plain(pattern) => value.clone(),
                _ => checked.clone(),
            };
            let only_if =
                |test| Expr::op(Operator::Choose, vec![test, kept.clone(), Expr::null(span)], span);
            let passed = match limit {
                Limit::Choices(all) => {
                    only_if(Expr::op(Operator::In, vec![value, ruby.expr(all)], span))
                }
                Limit::Format(pattern) => {
                    only_if(ruby.expr(pattern).field("match?", span).apply(vec![value], span))
                }
                Limit::Number => intrinsic("number", vec![value], span),
                Limit::Unknown => checked,
            };
            out.push(Stmt::Return(passed, span));
            out
        });
    }
}
