//! Classes whose public methods are all routes, at the paths that annotations or a convention give.

use lurcher_base::{Name, Site};
use lurcher_ir::{ClassKind, Const, ExprKind, Function, FunctionKind, Parameter, ParameterKind};

use super::annotations::Note;
use super::templates::{Template, filled};
use super::{ANY, Effect, Link, RouteEffect};
use crate::interpret::Machine;
use crate::interpret::call::invoke::Invocation;
use crate::spec::{self, Controller};
use crate::urls::HTTP_METHODS;
use crate::value::{ClassRef, Closure, FuncRef, ObjectId, Shape, Value};

/// A pattern of paths that set-up has registered for actions with none of their own.
pub struct Convention {
    /// It is only for the controllers that fill this place.
    token: Option<Name>,
    template: Template,
    /// The only class that it is for.
    class: Option<ObjectId>,
    protocols: Vec<Name>,
    site: Site,
}

/// What the actions of one class share.
struct Shared<'a> {
    spec: &'a Controller,
    class: ObjectId,
    prefixes: Vec<String>,
    tokens: Vec<(Name, String)>,
    links: Vec<Link>,
    pages: Vec<Value>,
}

/// An action's HTTP methods at one of its own paths, or at none.
type Selector = (Vec<String>, Option<String>);

impl<'a> Machine<'a> {
    pub(super) fn add_convention(&mut self, spec: &spec::Convention, call: &Invocation<'a>) {
        let class = self.select_optional(&spec.class, call, None).iter().find_map(Value::as_object);
        let given = self.select_optional(&spec.url, call, None);
        for url in self.urls(given).into_iter().filter(|_| class.is_some() == spec.class.is_some())
        {
            let (template, protocols) =
                (Template::new(&(url + &spec.suffix)), spec.protocol.to_vec());
            self.routing.conventions.push(Convention {
                token: spec.token,
                template,
                class,
                protocols,
                site: call.site,
            });
        }
    }

    pub(super) fn discover_controllers(&mut self) {
        let program = self.program;
        for (code, class) in self.classes_in_order() {
            let of_family =
                program.specs.controllers.iter().filter(|it| it.0 == program.family(code.file));
            let specs: Vec<_> = of_family.map(|it| &it.1).collect();
            let is_whole =
                program.class(code).kind == ClassKind::Class && program.main_text(code) == code;
            if is_whole && !specs.is_empty() && program.snapshot()[code.file].left_out.is_none() {
                self.at_top_of(code.file, Some(code.id), |machine| {
                    machine.add_controller(&specs, code, class)
                });
            }
        }
    }

    fn add_controller(&mut self, specs: &[&'a Controller], code: ClassRef, class: ObjectId) {
        let lineage = self.heap.lineage(class);
        let kinds = Vec::from_iter(specs.iter().flat_map(|it| it.prefix_annotation.to_vec()));
        let mut notes = Vec::new();
        for info in Vec::from_iter(lineage.iter().filter_map(|&it| self.heap.class_info(it))) {
            let annotations = &self.program.class(info.code).annotations;
            notes.push(self.in_file(info.code.file, Some(info.code.id), |machine| {
                machine.routing_notes(annotations, &kinds)
            }));
        }
        let (path, name) = (&self.program.snapshot()[code.file].path, self.class_name(class));
        let claims = |spec: &&Controller| {
            let has_sign =
                self.heap.library_bases(class).iter().any(|&it| self.is_a(it, &spec.base))
                    || notes.iter().flatten().any(|it| self.is_a(it.path, &spec.class_annotation))
                    || spec.parameter.is_some() && !self.program.class(code).bases.is_empty();
            has_sign && spec.file.as_ref().is_none_or(|it| it.matches(path))
        };
        let claiming = Vec::from_iter(specs.iter().copied().filter(claims));
        let mut served = claiming.into_iter().map(|spec| (spec, self.actions(spec, class)));
        let Some((spec, actions)) = served.find(|it| !it.1.is_empty()) else { return };
        if notes.iter().flatten().any(|it| self.is_a(it.path, &spec.skips)) {
            return;
        }
        let captured = |pattern: &Option<spec::Pattern>, text| {
            Some(pattern.as_ref()?.capture(text)?.to_owned())
        };
        let mut tokens = Vec::from_iter(notes.iter().flat_map(|it| self.tokens_in(spec, it)));
        tokens
            .push((name!("controller"), captured(&spec.class, &name).unwrap_or(name.to_string())));
        let pages = Vec::from_iter(captured(&spec.page, path).map(|it| Value::text(&it)));
        let file = captured(&spec.file, path).map(|it| self.path_of_page(it, &pages, code));
        tokens.extend(file.map(|it| (name!("file"), it)));
        let mut prefixes = notes.iter().map(|it| self.templates_in(it, &spec.prefix_annotation));
        let prefixes = prefixes.find(|it| !it.is_empty()).unwrap_or_default();
        let (protocol, mut links) = (&self.program.specs.protocols[&spec.protocol], Vec::new());
        for info in Vec::from_iter(lineage.iter().rev().filter_map(|&it| self.heap.class_info(it)))
        {
            let annotations = &self.program.class(info.code).annotations;
            links.extend(self.in_file(info.code.file, Some(info.code.id), |machine| {
                machine.attribute_links(annotations, protocol)
            }));
        }
        links.extend(self.class_links(class, protocol, self.class_site(code)));
        let shared = Shared { spec, class, prefixes, tokens, links, pages };
        actions.iter().for_each(|versions| self.add_action(&shared, versions));
    }

    /// A page may add to the path that its place gives it, or name one from the root.
    fn path_of_page(&mut self, place: String, pages: &[Value], class: ClassRef) -> String {
        let site = self.class_site(class);
        let page = pages.first().and_then(|it| self.pages_named(it, site).pop());
        let annotation = page.and_then(|it| self.program.function(it.function).annotations.first());
        match annotation.and_then(|it| it.arguments.first()).map(|it| &it.value().kind) {
            Some(ExprKind::Const(Const::Str(own))) if own.starts_with(['/', '~']) => {
                own.trim_start_matches('~').to_owned()
            }
            Some(ExprKind::Const(Const::Str(own))) => format!("{place}/{own}"),
            _ => place,
        }
    }

    /// Each action, followed by the methods that it overrides.
    fn actions(&self, spec: &Controller, class: ObjectId) -> Vec<Vec<FuncRef>> {
        let program = self.program;
        let is_action = |code: &Function| {
            let last = written(code).last().and_then(|it| it.ty.as_ref()?.path.last());
            code.kind == FunctionKind::Plain
                && (code.is_public || spec.private)
                && spec.action.as_ref().is_none_or(|it| it.matches(&code.name))
                && !spec.not_action.as_ref().is_some_and(|it| it.matches(&code.name))
                && spec
                    .parameter
                    .is_none_or(|ty| last.is_some_and(|it| ty.rsplit('.').next() == Some(it)))
        };
        let mut actions: Vec<Vec<FuncRef>> = Vec::new();
        for info in self.heap.lineage(class).into_iter().filter_map(|it| self.heap.class_info(it)) {
            let (file, inherited) = (info.code.file, actions.len());
            let is_own = self.class_object(program.main_text(info.code)) == Some(class);
            for function in program.class(info.code).methods.iter().map(|&id| FuncRef { file, id })
            {
                let code = program.function(function);
                let overrides = |versions: &&mut Vec<FuncRef>| {
                    let own = program.function(versions[0]);
                    let main = |it: FuncRef, id| program.main_text(ClassRef { file: it.file, id });
                    own.name == code.name
                        && written(own).count() == written(code).count()
                        && own.class.map(|id| main(versions[0], id))
                            != Some(main(function, info.code.id))
                };
                let names = |it: FuncRef| {
                    let code = program.function(it);
                    written(code).map(|it| code.variables[it.var.index()].name)
                };
                let overriding = actions[..inherited].iter_mut().filter(overrides);
                match overriding.min_by_key(|it| names(it[0]).ne(names(function))) {
                    Some(versions) => versions.push(function),
                    // Generic code is served only through a class that gives it its types.
                    None if is_own && written(code).count() < code.parameters.len() => {}
                    None if is_action(code) && !code.is_abstract => actions.push(vec![function]),
                    None => {}
                }
            }
        }
        actions
    }

    fn add_action(&mut self, shared: &Shared<'a>, versions: &[FuncRef]) {
        let (spec, function, code) = (shared.spec, versions[0], self.program.function(versions[0]));
        let protocol = &self.program.specs.protocols[&spec.protocol];
        let (mut links, mut selectors, mut tokens) = (shared.links.clone(), Vec::new(), Vec::new());
        let kinds = [&spec.verb_annotation[..], &spec.url_annotation[..]].concat();
        for &version in versions {
            let own = self.program.function(version);
            let notes = self.in_file(version.file, own.class, |machine| {
                machine.routing_notes(&own.annotations, &kinds)
            });
            if notes.iter().any(|it| self.is_a(it.path, &spec.skips)) {
                return;
            }
            links.extend(self.links_on(version, protocol));
            tokens.extend(self.tokens_in(spec, &notes));
            if selectors.is_empty() {
                selectors = self.selectors(spec, &notes);
            }
        }
        let action = spec.action.as_ref().map_or(Some(&*code.name), |it| it.capture(&code.name));
        tokens.push((name!("action"), action.unwrap_or_default().to_owned()));
        tokens.extend(shared.tokens.iter().cloned());
        let named = spec.verb.as_ref().and_then(|it| it.capture(&code.name)).map(str::to_uppercase);
        let verb = named.unwrap_or(if spec.method.is_empty() {
            ANY.to_owned()
        } else {
            spec.method.clone()
        });
        selectors.extend(selectors.is_empty().then(Selector::default));
        let site = Site { file: function.file, span: code.span };
        for (mut methods, own) in selectors {
            methods.extend(methods.is_empty().then(|| verb.clone()));
            for url in self.action_urls(shared, own, &tokens, site) {
                let handler = Shape::Function(Closure { function, scope: None }).into();
                self.routing.effects.push(Effect::Route(RouteEffect {
                    class: Some(shared.class),
                    signature: Some(function),
                    links: links.clone(),
                    pages: shared.pages.clone(),
                    ..RouteEffect::new(methods.clone(), url, spec.protocol, handler, site)
                }));
            }
        }
    }

    /// A method that names no path is for each path that names no method.
    fn selectors(&mut self, spec: &Controller, notes: &[Note<'a>]) -> Vec<Selector> {
        let (mut selectors, mut unplaced) = (Vec::new(), Vec::new());
        for note in notes {
            if !self.is_a(note.path, &spec.verb_annotation) {
                continue;
            }
            let name = note.path.to_uppercase();
            let (methods, path) = match HTTP_METHODS.iter().find(|it| name.ends_with(*it)) {
                Some(method) => (vec![(*method).to_owned()], self.template_of(note)),
                None => (self.methods_in(note.call.positional.to_vec(), "", ""), None),
            };
            match path {
                Some(path) => selectors.push((methods, Some(path))),
                None => unplaced.extend(methods),
            }
        }
        let paths = self.templates_in(notes, &spec.url_annotation);
        selectors
            .extend((paths.is_empty() && !unplaced.is_empty()).then(|| (unplaced.clone(), None)));
        selectors.extend(paths.into_iter().map(|path| (unplaced.clone(), Some(path))));
        selectors
    }

    fn template_of(&self, note: &Note<'a>) -> Option<String> {
        let given = note.call.positional.first().or(note.call.named("template"));
        self.urls(Vec::from_iter(given.cloned())).pop()
    }

    fn templates_in(&self, notes: &[Note<'a>], types: &[Name]) -> Vec<String> {
        let named = notes.iter().filter(|it| self.is_a(it.path, types));
        named.map(|it| self.template_of(it).unwrap_or_default()).collect()
    }

    fn tokens_in(&self, spec: &Controller, notes: &[Note<'a>]) -> Vec<(Name, String)> {
        let of =
            |(&token, ty)| Some((token, self.templates_in(notes, std::slice::from_ref(ty)).pop()?));
        spec.tokens.iter().filter_map(of).collect()
    }

    /// A path that starts at the root leaves the class's prefixes out.
    fn action_urls(
        &self,
        shared: &Shared,
        own: Option<String>,
        tokens: &[(Name, String)],
        site: Site,
    ) -> Vec<String> {
        let rooted = own.as_deref().and_then(|it| it.trim_start_matches('~').strip_prefix('/'));
        let templates = match (
            rooted.or(own.as_deref().filter(|_| shared.prefixes.is_empty())),
            &shared.prefixes[..],
        ) {
            (Some(whole), _) => vec![whole.to_owned()],
            (None, []) => vec![self.convention(shared, tokens, site)],
            (None, prefixes) => {
                let own = own.as_deref().unwrap_or_default();
                prefixes.iter().map(|it| format!("{}/{own}", it.trim_start_matches('~'))).collect()
            }
        };
        templates.iter().map(|it| filled(it, tokens)).collect()
    }

    /// The first registered pattern that has a place for the action, or else the spec's own.
    fn convention(&self, shared: &Shared, tokens: &[(Name, String)], site: Site) -> String {
        let is_for_it = |it: &&Convention| match it.class {
            Some(class) => class == shared.class,
            None => {
                it.protocols.contains(&shared.spec.protocol)
                    && it.template.fits(tokens)
                    && it.token.is_none_or(|wanted| tokens.iter().any(|it| it.0 == wanted))
                    && self.program.share_service(it.site.file, site.file)
            }
        };
        let found = self.routing.conventions.iter().find(is_for_it);
        found.map_or(&shared.spec.convention, |it| &it.template.0).clone()
    }
}

/// Its parameters, less the one by which generic code is told its type.
fn written(code: &Function) -> impl Iterator<Item = &Parameter> {
    code.parameters.iter().filter(|it| it.kind != ParameterKind::Named)
}
