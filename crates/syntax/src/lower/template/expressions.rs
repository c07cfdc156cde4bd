//! The operators and filters of the infix expression languages.

use lurcher_ir::{Argument, Expr, Operator};

use super::cursor::{Cursor, Syntax};
use super::jinja::escaping_argument;
use super::page::filter;

/// Spellings, the longer first, with the operator and how tightly it binds. XML has to escape some.
const OPERATORS: &[(&[&str], Operator, u8)] = &[
    (&["?:", "??"], Operator::Coalesce, 1),
    (&["or", "||"], Operator::Or, 1),
    (&["and", "&&", "&amp;&amp;"], Operator::And, 2),
    (&["===", "==", "eq", "!==", "!=", "ne", "neq"], Operator::Equal, COMPARISON),
    (&["<=", "&lt;=", "le", "lte"], Operator::LessOrEqual, COMPARISON),
    (&[">=", "&gt;=", "ge", "gte"], Operator::GreaterOrEqual, COMPARISON),
    (&["<", "&lt;", "lt"], Operator::Less, COMPARISON),
    (&[">", "&gt;", "gt"], Operator::Greater, COMPARISON),
    (&["in", "not in"], Operator::In, COMPARISON),
    // Twig's.
    (
        &["starts with", "ends with", "matches", "b-and", "b-or", "b-xor"],
        Operator::Arithmetic,
        COMPARISON,
    ),
    (&["+=", "+", "~"], Operator::Add, 4),
    (&["-"], Operator::Subtract, 4),
    (&["**", "//", "/", "div"], Operator::Arithmetic, 5),
    (&["*"], Operator::Multiply, 5),
    (&["%", "mod"], Operator::Remainder, 5),
];
const NEGATED: &[&str] = &["!==", "!=", "ne", "neq", "not in"];
const COMPARISON: u8 = 3;

impl Cursor<'_, '_> {
    /// An expression that should fill what is left.
    pub fn whole(&mut self) -> Expr {
        let value = self.expression();
        self.give_up();
        value
    }

    pub fn expression(&mut self) -> Expr {
        self.nested(|this| {
            let start = this.start();
            let first = this.unconditional();
            let (mut operands, separator) = if this.syntax == Syntax::Jinja && this.eat("if") {
                (vec![this.unconditional(), first], "else")
            } else if this.eat("?") {
                (vec![first, this.expression()], ":")
            } else {
                return first;
            };
            operands.push(if this.eat(separator) {
                this.expression()
            } else {
                Expr::null(this.since(start))
            });
            Expr::op(Operator::Choose, operands, this.since(start))
        })
    }

    /// An expression that stops at `if` or `?`.
    pub fn unconditional(&mut self) -> Expr {
        self.binary(1)
    }

    fn binary(&mut self, loosest: u8) -> Expr {
        let start = self.start();
        let mut left = self.unary();
        while let Some((spelling, operator, tightness)) = self.operator(loosest) {
            self.link();
            let operands = vec![left, self.binary(tightness + 1)];
            let span = self.since(start);
            left = if spelling == "~" {
                Expr::concat(operands, span)
            } else {
                Expr::op(operator, operands, span)
            };
            if NEGATED.contains(&spelling) {
                left = left.negated();
            }
        }
        left
    }

    fn operator(&mut self, loosest: u8) -> Option<(&'static str, Operator, u8)> {
        self.rest().chars().next()?;
        if matches!(self.syntax, Syntax::FreeMarker | Syntax::Velocity) && loosest <= COMPARISON {
            if ["..<", "..!", "..*", ".."].iter().any(|range| self.eat(range)) {
                return Some(("..", Operator::Arithmetic, COMPARISON));
            }
            if !self.rest().starts_with("==") && self.eat("=") {
                return Some(("=", Operator::Equal, COMPARISON));
            }
        }
        let mut allowed = OPERATORS.iter().filter(|&&(.., tightness)| tightness >= loosest);
        allowed.find_map(|&(spellings, operator, tightness)| {
            spellings
                .iter()
                .find(|it| self.eat(it))
                .map(|&spelling| (spelling, operator, tightness))
        })
    }

    fn unary(&mut self) -> Expr {
        let start = self.start();
        let is_jinja = self.syntax == Syntax::Jinja;
        let (operator, operand) = if is_jinja && self.eat("not") {
            (Operator::Not, self.nested(|this| this.binary(COMPARISON)))
        } else if self.eat("!") || self.eat("not") {
            (Operator::Not, self.nested(Self::unary))
        } else if self.eat("-") {
            (Operator::Arithmetic, self.nested(Self::unary))
        } else if self.syntax == Syntax::Servlet && self.eat("empty") {
            let operand = self.nested(Self::unary);
            return filter("empty", vec![Argument::Positional(operand)], self.since(start));
        } else {
            let value = match self.syntax {
                Syntax::FreeMarker => self.freemarker_operand(),
                Syntax::Velocity => self.velocity_operand(),
                _ => self.operand(),
            };
            return if is_jinja { self.filtered(value, start) } else { value };
        };
        Expr::op(operator, vec![operand], self.since(start))
    }

    /// Applies any `|filter`, `|filter(arguments)`, `|filter:argument` and `is test`.
    fn filtered(&mut self, mut value: Expr, start: usize) -> Expr {
        loop {
            let is_test = self.eat("is");
            if !is_test && (self.rest().starts_with("||") || !self.eat("|")) {
                return value;
            }
            self.link();
            let is_negated = is_test && self.eat("not");
            let name = self.word().unwrap_or_default();
            // Twig has tests of two words, and filters that give objects.
            if is_test && matches!(name, "same" | "divisible") {
                self.word();
            }
            let mut arguments = vec![Argument::Positional(value)];
            if self.eat("(") {
                arguments.extend(self.arguments());
            } else if !is_test && self.unread().starts_with(':') && self.eat(":") {
                arguments.push(Argument::Positional(self.nested(Self::operand)));
            } else if is_test {
                arguments.extend(self.literal().map(Argument::Positional));
            }
            arguments.extend(escaping_argument(self.page, self.since(start)));
            value = filter(name, arguments, self.since(start));
            while !is_test && self.unread().starts_with('.') && self.eat(".") {
                self.link();
                let name = self.word().unwrap_or_default();
                value = value.field(name, self.since(start));
                if self.unread().starts_with('(') && self.eat("(") {
                    value = value.call(
                        self.arguments(),
                        lurcher_ir::CallStyle::Plain,
                        self.since(start),
                    );
                }
            }
            if is_negated {
                value = value.negated();
            }
        }
    }
}
