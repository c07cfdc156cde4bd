//! Answers tool calls from a session.
//!
//! After an edit every call waits for the engine, since some secrets are known only by where they
//! flow.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use lurcher_base::Report;
use lurcher_browse::{Answer, Browser, Comments, DEFAULT_LIMIT, Project, counted};
use lurcher_scan::{Error, Extras, Parsed, Request, Scanner};
use serde_json::Value;

use super::findings;
use crate::session::{Session, State};

/// The tools that would have looked into any file.
const PROJECT_WIDE: [&str; 4] =
    ["search_code", "find_references", "get_callers", "get_project_structure"];
/// The tools that look a name up in every file.
const BY_SYMBOL: [&str; 3] = ["find_references", "get_callers", "read_definition"];

pub struct Tools {
    request: Request,
    session: Session,
    latest: Mutex<Option<Arc<Browsed>>>,
    /// For the revision that a call last gave as `diff`.
    change: Mutex<Option<(String, Arc<Session>)>>,
}

struct Browsed {
    state: Arc<State>,
    browser: Browser,
}

/// What a tool sees.
pub struct View<'a> {
    pub scanner: &'a Scanner,
    pub parsed: &'a Parsed,
    /// Leads included. With `diff`, it is the report of that change.
    pub report: &'a Report,
    pub browser: &'a Browser,
}

impl Tools {
    /// Reads the project in the background, so that the handshake need not wait.
    pub fn start(request: Request) -> Result<Arc<Self>, Error> {
        let session = Session::new(request.clone(), Extras { map_code: true, probe: None })?;
        let (latest, change) = Default::default();
        let tools = Arc::new(Self { request, session, latest, change });
        let starting = tools.clone();
        // The first call meets any error again, and reports it.
        std::thread::spawn(move || {
            starting.session.follow_triage();
            drop(starting.current());
        });
        Ok(tools)
    }

    pub fn call(&self, name: &str, mut arguments: Value) -> Answer {
        let refusal = |cause: String| Answer::write(DEFAULT_LIMIT, |_| Err(cause));
        let of_findings = findings::TOOLS.iter().find(|(tool, _)| tool.name == name);
        if of_findings.is_some() {
            self.session.follow_triage();
        }
        let current = match self.current() {
            Ok(current) => current,
            Err(cause) => return refusal(format!("The project cannot be read: {cause}")),
        };
        let (scanner, Browsed { state, browser }) = (&self.session.scanner, &*current);
        for argument in ["file_path", "folder"] {
            if let Some(path) =
                arguments[argument].as_str().filter(|path| Path::new(path).is_absolute())
            {
                match self.relative(Path::new(path)) {
                    Some(relative) => arguments[argument] = relative.into(),
                    None => {
                        return refusal(format!(
                            "`{path}` is not in the project. Give a path from its root."
                        ));
                    }
                }
            }
        }
        let holes = &state.parsed.loaded.workspace.holes;
        if let Some(hole) = holes.iter().find(|hole| arguments["file_path"] == hole.path) {
            return refusal(format!("`{}`: {}.", hole.path, hole.cause));
        }
        if let Some((tool, run)) = of_findings {
            return Answer::write(DEFAULT_LIMIT, |page| {
                let arguments = tool.check(&arguments)?;
                let change = match arguments.text("diff").trim() {
                    "" => None,
                    revision => Some(self.since(revision).map_err(|cause| cause.to_string())?),
                };
                let report = &change.as_ref().unwrap_or(state).report;
                run(&View { scanner, parsed: &state.parsed, report, browser }, arguments, page)
            });
        }
        let note = match !holes.is_empty() && PROJECT_WIDE.contains(&name) {
            true => format!("\n[Not read: {}. scan says why.]", counted(holes.len(), "path")),
            false => String::new(),
        };
        if BY_SYMBOL.contains(&name) {
            scanner.install(|| browser.finish_warm_up());
        }
        let mut answer =
            scanner.install(|| browser.call(name, &arguments, DEFAULT_LIMIT - note.len()));
        answer.text += &note;
        answer
    }

    fn relative(&self, path: &Path) -> Option<String> {
        let scanner = &self.session.scanner;
        match path.strip_prefix(scanner.root()) {
            Ok(inside) => Some(inside.to_string_lossy().into_owned()),
            // The client may know the root by a path through a link.
            Err(_) => scanner.inside(path),
        }
    }

    fn current(&self) -> Result<Arc<Browsed>, Error> {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let state = self.session.current(&[])?;
        if let Some(same) = latest.as_ref().filter(|it| Arc::ptr_eq(&it.state, &state)) {
            return Ok(same.clone());
        }
        let project = Project {
            snapshot: state.parsed.snapshot().clone(),
            code_map: state.analysed.code_map.clone(),
            routes: state.analysed.routes.clone(),
            mask: state.analysed.mask.clone(),
        };
        let browser = match latest.as_ref() {
            Some(earlier) => earlier.browser.updated(project),
            None => Browser::new(project, Comments::Kept),
        };
        Ok(latest.insert(Arc::new(Browsed { state, browser })).clone()).inspect(warm_up)
    }

    /// A change is judged by its base's settings, and so has a session of its own.
    fn since(&self, revision: &str) -> Result<Arc<State>, Error> {
        let mut change = self.change.lock().unwrap_or_else(PoisonError::into_inner);
        let session = match change.as_ref().filter(|(known, _)| known == revision) {
            Some((_, session)) => session.clone(),
            None => {
                let request = Request { diff: Some(revision.to_owned()), ..self.request.clone() };
                Arc::new(Session::new(request, Extras::default())?)
            }
        };
        session.follow_triage();
        let state = session.current(&[])?;
        *change = Some((revision.to_owned(), session));
        Ok(state)
    }
}

/// One thread leaves the other cores to the calls. It stops once a newer state has replaced this
/// one.
fn warm_up(browsed: &Arc<Browsed>) {
    let browsed = browsed.clone();
    std::thread::spawn(move || browsed.browser.warm_up(|| Arc::strong_count(&browsed) > 1));
}
