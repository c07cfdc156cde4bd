//! Makes routes and middleware of the functions that a framework finds by itself.

use super::annotations::Note;
use super::{Effect, Link, RouteEffect, Use};
use crate::interpret::Machine;
use crate::link::Declaration;
use crate::spec::{Entry, EntryRole, Word};
use crate::urls::join_urls;
use crate::value::{FuncRef, ObjectId, Shape, Status, Value};
use lurcher_base::{Name, Site};

/// A function or method, with what surrounds it.
pub(super) struct Found<'n, 'a> {
    pub function: FuncRef,
    pub callable: Value,
    pub class: Option<ObjectId>,
    pub name: Name,
    pub notes: &'n [Note<'a>],
    pub class_notes: &'n [Note<'a>],
}

impl<'a> Machine<'a> {
    pub(super) fn add_entry(
        &mut self,
        entry: &Entry,
        found: &Found<'_, 'a>,
        file_url: Option<&str>,
        site: Site,
    ) {
        let is_http = self.program.specs.protocols[&entry.protocol].is_http();
        let is_whole_class =
            found.callable.as_object().is_some_and(|id| self.heap.class_info(id).is_some());
        let mut urls_in = |notes: &[Note<'a>], also: &[Name]| {
            let named = notes
                .iter()
                .filter(|note| {
                    self.is_a(note.path, &entry.url_annotation) || self.is_a(note.path, also)
                })
                .collect::<Vec<_>>();
            let values = named
                .into_iter()
                .flat_map(|note| self.select_optional(&entry.url, &note.call, None))
                .collect();
            let urls: Vec<_> =
                self.urls(values).iter().map(|url| self.with_settings(url, site)).collect();
            Some(urls).filter(|urls| !urls.is_empty())
        };
        let declared = urls_in(found.class_notes, &[]);
        let is_presumed = is_whole_class && declared.is_none();
        let by_name = entry
            .class
            .as_ref()
            .filter(|_| is_whole_class)
            .and_then(|it| it.capture(&found.name))
            .map(hyphenated);
        let prefixes =
            declared.unwrap_or(vec![by_name.unwrap_or(file_url.unwrap_or_default().to_owned())]);
        let urls = urls_in(found.notes, &entry.annotation).unwrap_or(vec![if is_http {
            String::new()
        } else {
            found.name.to_string()
        }]);
        let own = found.notes.iter().find(|note| self.is_a(note.path, &entry.annotation));
        let named = own
            .map(|note| self.select_optional(&entry.methods, &note.call, None))
            .unwrap_or_default();
        let called = own.map_or(found.name.as_str(), |note| {
            note.path.as_str().rsplit('.').next().unwrap_or_default()
        });
        let methods = self.methods_in(named, &entry.method, called);
        let declared =
            entry.contract.map(|kind| self.program.operation(kind, &found.name, site.file));
        let (prefixes, urls, methods) = match declared {
            Some(Declaration::Operation(it, path)) => {
                (vec![String::new()], vec![path], vec![it.method.clone()])
            }
            Some(Declaration::Lacking) => return,
            Some(Declaration::NoContract) => (prefixes, vec![found.name.to_string()], methods),
            None => (prefixes, urls, methods),
        };
        let guards = found.class_notes.iter().chain(found.notes).filter_map(|note| {
            Some((self.apply_note(note).or_else(|| self.unknown_guard(note))?, note.call.site))
        });
        let links: Vec<_> = guards.map(|(value, site)| Link::new(value, site)).collect();
        let handlers = match &entry.pointcut {
            Some(_) => Some(self.advised_handlers(entry, found.function, found.notes)),
            None => found.class.and_then(|class| self.bound_handlers(entry, class)),
        };
        for url in
            prefixes.iter().flat_map(|prefix| urls.iter().map(move |url| join_urls(prefix, url)))
        {
            self.routing.effects.push(if entry.role == EntryRole::Middleware {
                let value = found.class.map_or(found.callable.clone(), |class| {
                    Shape::method(found.callable.clone(), Shape::Instance(class).into()).into()
                });
                Effect::Use(Use {
                    router: None,
                    prefix: if is_http { url } else { String::new() },
                    matching: entry.matching,
                    handlers: handlers.clone(),
                    links: vec![Link { chain: entry.chain, ..Link::new(value, site) }],
                    protocols: Vec::new(),
                    is_default: false,
                    home: self.home(site),
                })
            } else {
                let handler = found.callable.clone();
                Effect::Route(RouteEffect {
                    class: found.class,
                    signature: self.heap.is_callable(&handler).then_some(found.function),
                    links: links.clone(),
                    is_presumed,
                    ..RouteEffect::new(methods.clone(), url, entry.protocol, handler, site)
                })
            });
        }
    }

    /// A library's annotation that no spec describes, and that is named like a guard, may be one.
    pub(super) fn unknown_guard(&mut self, note: &Note<'a>) -> Option<Value> {
        let name = note.path.rsplit('.').next()?.into();
        let is_unknown = !note.path.starts_with('<') && !self.known(note.path).is_named;
        (is_unknown && self.suggests(Word::Guard, name))
            .then(|| self.guard_object(&[Status::Unresolved], Vec::new(), name, note.call.site))
    }
}

/// `user-profile` for `UserProfile`.
fn hyphenated(name: &str) -> String {
    let spelled = name.char_indices().flat_map(|(at, c)| {
        (at > 0 && c.is_uppercase()).then_some('-').into_iter().chain(c.to_lowercase())
    });
    spelled.collect()
}
