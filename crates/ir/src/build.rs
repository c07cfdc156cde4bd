//! Builds a module while a front end walks its tree: scopes, captured variables and jump targets.

use lurcher_base::{Language, Name, Span};
use rustc_hash::FxHashMap;

use crate::*;

pub struct Builder {
    pub module: Module,
    /// The functions being lowered, outermost first.
    open: Vec<OpenFunction>,
    open_classes: Vec<ClassId>,
    labels: u32,
}

struct OpenFunction {
    id: FuncId,
    /// `None` marks a name that was declared global.
    scopes: Vec<FxHashMap<Name, Option<VarId>>>,
    targets: Vec<JumpTarget>,
}

struct JumpTarget {
    name: Option<Name>,
    exit: Label,
    /// Only loops can be continued.
    next: Option<Label>,
    takes_plain_break: bool,
}

impl Builder {
    /// Opens the file's body.
    pub fn new(language: Language, span: Span) -> Self {
        let module = Module {
            language,
            package: None,
            imports: Vec::new(),
            declarations: Vec::new(),
            exported_value: None,
            functions: Vec::new(),
            classes: Vec::new(),
            skipped: Vec::new(),
            comments: Vec::new(),
        };
        let mut builder = Self { module, open: Vec::new(), open_classes: Vec::new(), labels: 0 };
        builder.begin_function(Function {
            span,
            kind: FunctionKind::Initializer,
            ..Function::default()
        });
        builder
    }

    pub fn finish(mut self, body: Vec<Stmt>) -> Module {
        self.end_function(body);
        self.module
    }

    pub fn import(
        &mut self,
        module: &str,
        member: Option<Name>,
        binding: Binding,
        span: Span,
    ) -> ImportId {
        self.module.imports.push(Import { module: module.into(), member, binding, span });
        ImportId(self.module.imports.len() as u32 - 1)
    }

    /// Fills in `parent` and `class`. Declare the receiver and parameters next.
    pub fn begin_function(&mut self, function: Function) -> FuncId {
        let id = FuncId(self.module.functions.len() as u32);
        let (parent, class) = (self.open.last().map(|open| open.id), self.current_class());
        self.module.functions.push(Function { parent, class, ..function });
        self.open.push(OpenFunction {
            id,
            scopes: vec![FxHashMap::default()],
            targets: Vec::new(),
        });
        id
    }

    pub fn end_function(&mut self, mut body: Vec<Stmt>) -> FuncId {
        body.shrink_to_fit();
        self.function().body = body;
        self.open.pop().expect("a function is open").id
    }

    pub fn function_id(&self) -> FuncId {
        self.open.last().expect("a function is open").id
    }

    /// The function being lowered.
    pub fn function(&mut self) -> &mut Function {
        let id = self.function_id();
        &mut self.module.functions[id.index()]
    }

    /// Fills in `outer`. The front end lists the methods, nested classes and initialisers.
    pub fn begin_class(&mut self, class: Class) -> ClassId {
        let id = ClassId(self.module.classes.len() as u32);
        self.module.classes.push(Class { outer: self.current_class(), ..class });
        self.open_classes.push(id);
        id
    }

    pub fn end_class(&mut self) -> ClassId {
        self.open_classes.pop().expect("a class is open")
    }

    pub fn current_class(&self) -> Option<ClassId> {
        self.open_classes.last().copied()
    }

    /// The class being lowered.
    pub fn class(&mut self) -> &mut Class {
        let id = self.current_class().expect("a class is open");
        &mut self.module.classes[id.index()]
    }

    /// Whether a name declared here is a top-level one. Those are never declared: they stay `Free`.
    pub fn at_top_level(&self) -> bool {
        self.open.len() == 1 && self.open[0].scopes.len() == 1
    }

    pub fn push_scope(&mut self) {
        self.innermost().scopes.push(FxHashMap::default());
    }

    pub fn pop_scope(&mut self) {
        self.innermost().scopes.pop();
    }

    /// Declares a variable in the innermost scope, or returns the one already there.
    pub fn declare(&mut self, name: Name) -> VarId {
        let scope = self.innermost().scopes.len() - 1;
        self.declare_in(scope, name)
    }

    /// Like `declare`, for the whole function.
    pub fn declare_in_function(&mut self, name: Name) -> VarId {
        self.declare_in(0, name)
    }

    /// Makes a name mean the top-level one in this function, whatever encloses it.
    pub fn declare_global(&mut self, name: Name) {
        self.innermost().scopes[0].insert(name, None);
    }

    pub fn declare_receiver(&mut self) -> VarId {
        let var = self.new_variable("this".into());
        self.function().receiver = Some(var);
        var
    }

    pub fn temporary(&mut self) -> VarId {
        self.new_variable(Name::default())
    }

    /// A new temporary, as a place.
    pub fn temporary_place(&mut self, span: Span) -> Expr {
        let var = self.temporary();
        self.var(var, span)
    }

    /// Reads a variable of the function being lowered.
    pub fn var(&self, var: VarId, span: Span) -> Expr {
        Expr::new(ExprKind::Var(VarRef { function: self.function_id(), var }), span)
    }

    /// Evaluates a value once, into `out`, and returns an expression that can be cloned to read it.
    pub fn hold(&mut self, value: Expr, out: &mut Vec<Stmt>) -> Expr {
        let held = self.temporary_place(value.span);
        out.push(Stmt::assign(held.clone(), value));
        held
    }

    pub fn is_declared(&self, name: Name) -> bool {
        self.lookup(name).is_some()
    }

    /// Resolves an identifier to a variable in scope, or leaves it free.
    pub fn name(&mut self, name: Name, span: Span) -> Expr {
        if let Some(found) = self.lookup(name) {
            return Expr::new(ExprKind::Var(self.capture(found)), span);
        }
        let implicit = matches!(
            self.module.language,
            Language::Java | Language::Kotlin | Language::CSharp | Language::Template
        );
        let receivers = if implicit { self.receivers() } else { Vec::new() };
        Expr::new(
            ExprKind::Free(name, receivers.into_iter().map(|found| self.capture(found)).collect()),
            span,
        )
    }

    /// The receiver of the innermost function that has one.
    pub fn this(&mut self, span: Span) -> Expr {
        self.receiver_where(|_| true, span)
    }

    /// The receiver of the innermost function that has one and passes the test.
    pub fn receiver_where(&mut self, test: impl Fn(&Function) -> bool, span: Span) -> Expr {
        match self.receivers().into_iter().find(|found| test(&self.module[found.function])) {
            Some(found) => Expr::new(ExprKind::Var(self.capture(found)), span),
            None => Expr::unknown(Vec::new(), span),
        }
    }

    pub fn address_of(&mut self, place: Expr, span: Span) -> Expr {
        if let ExprKind::Var(found) = place.kind {
            self.share(found);
        }
        Expr::op(Operator::AddressOf, vec![place], span)
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    /// Opens a loop to `break` and `continue`. Wrap the whole loop in a block with the first label
    /// and its body in one with the second, then call `end_target`.
    pub fn begin_loop(&mut self, name: Option<Name>) -> (Label, Label) {
        let (exit, next) = (self.label(), self.label());
        self.innermost().targets.push(JumpTarget {
            name,
            exit,
            next: Some(next),
            takes_plain_break: true,
        });
        (exit, next)
    }

    /// Opens a `switch`, which a plain `break` leaves, or a labelled statement, which it does not.
    pub fn begin_breakable(&mut self, name: Option<Name>, takes_plain_break: bool) -> Label {
        let exit = self.label();
        self.innermost().targets.push(JumpTarget { name, exit, next: None, takes_plain_break });
        exit
    }

    pub fn end_target(&mut self) {
        self.innermost().targets.pop();
    }

    /// Nothing if there is no such target, as in a file that does not compile.
    pub fn break_to(&mut self, name: Option<Name>) -> Option<Stmt> {
        let mut targets = self.innermost().targets.iter().rev();
        let found = targets.find(|target| {
            if name.is_some() { target.name == name } else { target.takes_plain_break }
        });
        found.map(|target| Stmt::Break(target.exit))
    }

    pub fn continue_to(&mut self, name: Option<Name>) -> Option<Stmt> {
        let targets = self.innermost().targets.iter().rev();
        targets
            .filter(|target| name.is_none() || target.name == name)
            .find_map(|target| target.next)
            .map(Stmt::Break)
    }

    fn innermost(&mut self) -> &mut OpenFunction {
        self.open.last_mut().expect("a function is open")
    }

    fn new_variable(&mut self, name: Name) -> VarId {
        let variables = &mut self.function().variables;
        variables.push(Variable { name, is_shared: false });
        VarId(variables.len() as u32 - 1)
    }

    fn declare_in(&mut self, scope: usize, name: Name) -> VarId {
        if let Some(&Some(var)) = self.innermost().scopes[scope].get(&name) {
            return var;
        }
        let var = self.new_variable(name);
        self.innermost().scopes[scope].insert(name, Some(var));
        var
    }

    fn lookup(&self, name: Name) -> Option<VarRef> {
        let found = self.open.iter().rev().find_map(|open| {
            let entry = open.scopes.iter().rev().find_map(|scope| scope.get(&name))?;
            Some(entry.map(|var| VarRef { function: open.id, var }))
        });
        found.flatten()
    }

    fn receivers(&self) -> Vec<VarRef> {
        let of = |open: &OpenFunction| {
            self.module[open.id].receiver.map(|var| VarRef { function: open.id, var })
        };
        self.open.iter().rev().filter_map(of).collect()
    }

    fn capture(&mut self, found: VarRef) -> VarRef {
        if found.function != self.function_id() {
            self.share(found);
        }
        found
    }

    fn share(&mut self, found: VarRef) {
        self.module.functions[found.function.index()].variables[found.var.index()].is_shared = true;
    }
}
