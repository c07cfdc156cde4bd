//! Nests statements as a template's tags open and close blocks, whether or not they balance.

use lurcher_base::{Name, Span};
use lurcher_ir::{Each, Expr, ExprKind, Function, Parameter, Stmt};

use super::page::Page;

/// Each `else if` counts as a level. Real templates stay under 50.
const MAX_DEPTH: usize = 200;

pub struct Block {
    /// What its end tag names.
    pub name: Name,
    /// The value that names are relative to inside it, if it sets one.
    pub subject: Option<Expr>,
    head: Head,
    /// The statements before it.
    outer: Vec<Stmt>,
    /// It is an `else if`, which ends with the block around it.
    is_chained: bool,
}

enum Head {
    Scope,
    If(Expr),
    Else(Expr, Vec<Stmt>),
    Each(Box<Each>),
    /// The place that is given the function.
    Function(Expr),
}

impl Block {
    pub fn is_function(&self) -> bool {
        matches!(self.head, Head::Function(_))
    }
}

impl Page<'_> {
    pub fn open_scope(&mut self, name: &str) {
        self.open(name, Head::Scope);
    }

    pub fn open_if(&mut self, name: &str, condition: Expr) {
        self.open(name, Head::If(condition));
    }

    /// Opens a loop and gives its item. Asking for a key makes the item of a map its value.
    pub fn open_each(
        &mut self,
        name: &str,
        over: Expr,
        key: Option<&str>,
        item: Option<&str>,
    ) -> Expr {
        let span = over.span;
        self.open_scope(name);
        let key = key.map(|key| self.local(key, span));
        let item = match item {
            Some(item) => self.local(item, span),
            None => self.builder.temporary_place(span),
        };
        let each = Each { over, key, item: Some(item.clone()), body: Vec::new() };
        self.innermost().head = Head::Each(Box::new(each));
        item
    }

    pub fn open_function(&mut self, name: &str, own_name: &str, span: Span) {
        let place = self.lasting(own_name, span);
        self.builder.begin_function(Function {
            name: own_name.into(),
            span,
            name_span: span,
            ..Function::default()
        });
        self.open(name, Head::Function(place));
    }

    /// Adds a parameter to the function just opened.
    pub fn parameter(&mut self, name: &str, default: Option<Expr>, span: Span) -> Expr {
        let var = self.builder.declare(name.into());
        self.builder.function().parameters.push(Parameter { default, ..Parameter::new(var, span) });
        self.builder.var(var, span)
    }

    /// Starts the `else` of the innermost block. That of a loop simply follows it.
    pub fn otherwise(&mut self) {
        let Some(block) = self.blocks.last_mut().filter(|block| !block.is_function()) else {
            return;
        };
        let body = std::mem::take(&mut self.out);
        block.subject = None;
        block.head = match std::mem::replace(&mut block.head, Head::Scope) {
            Head::If(condition) => Head::Else(condition, body),
            head => {
                wrap(head, body, &mut block.outer);
                Head::Scope
            }
        };
        self.builder.pop_scope();
        self.builder.push_scope();
    }

    /// Makes the block just opened, after `otherwise`, end with the one around it.
    pub fn chain(&mut self) {
        if let [.., outer, inner] = &mut self.blocks[..] {
            inner.is_chained = !outer.is_function();
        }
    }

    /// Closes the innermost block of a name, with any left open inside it.
    pub fn close(&mut self, name: &str) {
        if let Some(depth) =
            self.blocks.iter().rposition(|block| block.name == name && !block.is_chained)
        {
            self.close_to(depth);
        }
    }

    pub fn close_innermost(&mut self, end: Span) {
        if let Some(depth) = self.blocks.iter().rposition(|block| !block.is_chained) {
            if self.blocks[depth].is_function() {
                let function = self.builder.function();
                function.span = function.span.to(end);
            }
            self.close_to(depth);
        }
    }

    pub fn close_to(&mut self, depth: usize) {
        for block in self.blocks.split_off(depth.min(self.blocks.len())).into_iter().rev() {
            self.builder.pop_scope();
            let body = std::mem::replace(&mut self.out, block.outer);
            if let Head::Function(place) = block.head {
                let function =
                    Expr::new(ExprKind::Closure(self.builder.end_function(body)), place.span);
                self.out.push(Stmt::assign(place, function));
            } else {
                wrap(block.head, body, &mut self.out);
            }
        }
    }

    /// Makes names in the innermost block relative to a variable.
    pub fn set_subject(&mut self, variable: Expr) {
        self.innermost().subject = Some(variable);
    }

    /// The subject so many levels out, or else the context.
    pub fn subject(&mut self, levels: usize, span: Span) -> Expr {
        match self.blocks.iter().rev().filter_map(|block| block.subject.as_ref()).nth(levels) {
            Some(subject) => Expr { span, ..subject.clone() },
            None => self.builder.this(span),
        }
    }

    /// Whether blocks are nested too deeply to go on. If so, the rest of the file is noted as
    /// skipped.
    pub fn gives_up_at(&mut self, tag: Span) -> bool {
        let is_too_deep = self.blocks.len() >= MAX_DEPTH;
        if is_too_deep {
            self.skip(Span::new(tag.start as usize, self.text.len()));
        }
        is_too_deep
    }

    fn open(&mut self, name: &str, head: Head) {
        self.builder.push_scope();
        let outer = std::mem::take(&mut self.out);
        self.blocks.push(Block {
            name: name.into(),
            subject: None,
            head,
            outer,
            is_chained: false,
        });
    }

    fn innermost(&mut self) -> &mut Block {
        self.blocks.last_mut().expect("a block was just opened")
    }
}

fn wrap(head: Head, body: Vec<Stmt>, out: &mut Vec<Stmt>) {
    match head {
        Head::Scope | Head::Function(_) => out.extend(body),
        Head::If(condition) => out.push(Stmt::If { condition, then: body, otherwise: Vec::new() }),
        Head::Else(condition, then) => out.push(Stmt::If { condition, then, otherwise: body }),
        Head::Each(each) => out.push(Stmt::Each(Box::new(Each { body, ..*each }))),
    }
}
