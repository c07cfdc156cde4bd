//! A checked task: a model writes something for one finding or place, and the caller's check decides
//! whether it is any good.

use lurcher_base::Candidate;
use lurcher_llm::Schema;
use serde_json::{Value, json};

use crate::agent::{Agent, Role, Stop, Task};
use crate::code::{Code, Listing};
use crate::evidence::Evidence;
use crate::{Review, Stage};

/// Says what is wrong with an answer, in words for the model.
pub type Check<'a> = Box<dyn FnMut(&Value) -> Result<(), String> + Send + 'a>;

pub enum Topic<'a> {
    Finding(&'a Candidate),
    /// A line of code. The name must tell it from the other checked tasks of its stage.
    Place {
        name: String,
        file: &'a str,
        line: u32,
    },
}

pub struct CheckedTask<'a> {
    pub stage: Stage,
    pub prompt: &'static str,
    pub answer: Schema,
    pub topic: Topic<'a>,
    /// What follows the topic's code. It must be masked already.
    pub brief: String,
    pub check: Check<'a>,
}

impl CheckedTask<'_> {
    /// The outcome of a checked task that had all its tries. Any other error means that it was cut
    /// short.
    pub const NONE_ACCEPTED: &'static str = "none of the model's tries was accepted";
}

struct Attempt<'s, 'e> {
    /// Gives the topic's code in about so many bytes.
    dossier: &'s dyn Fn(usize) -> String,
    brief: String,
    check: Check<'e>,
}

impl Task for Attempt<'_, '_> {
    fn opening(&mut self, room: usize) -> String {
        let room = room.saturating_sub(self.brief.len()).max(room / 2);
        format!("{}\n{}", (self.dossier)(room), self.brief)
    }

    fn submit(&mut self, answer: &Value, _: bool) -> Result<String, String> {
        (self.check)(answer).map(|()| "Accepted.".into())
    }
}

impl Review<'_> {
    /// The error says why no answer was accepted.
    pub async fn run_checked_task(&self, checked_task: CheckedTask<'_>) -> Result<(), String> {
        let CheckedTask { stage, prompt, answer, topic, brief, check } = checked_task;
        let browse_tools = &["read_definition", "read_source", "search_code", "get_callers"];
        let role = Role { stage, prompt, browse_tools, answer, iterations: 12, closing: None };
        let session = self.session();
        let code = &session.code;
        let (name, dossier): (_, Box<dyn Fn(usize) -> String>) = match &topic {
            Topic::Finding(it) => {
                (&it.id, Box::new(|room| Evidence::in_full(code, it).dossier(room)))
            }
            Topic::Place { name, file, line } => {
                (name, Box::new(|room| excerpt(code, file, *line, room)))
            }
        };
        let key = session.key(&role, json!([name, dossier(usize::MAX)]));
        let mut agent = Agent::new(&session, &role, format!("{}-{name}", stage.name()), key);
        let outcome = agent.run(&mut Attempt { dossier: &*dossier, brief, check }).await;
        agent.finish(&outcome).await;
        outcome.map_err(|stop| match stop {
            Stop::Nonsense(_) => CheckedTask::NONE_ACCEPTED.into(),
            Stop::Iterations(limit) => format!("the model used its {limit} turns"),
            Stop::Failed(failure) => failure.to_string(),
        })
    }
}

/// The code around a line, the heading of its class, the top of its file, where the imports are, and what that code names.
fn excerpt(code: &Code, path: &str, line: u32, room: usize) -> String {
    const SUPPORT_BYTES: usize = 4_000;
    let mut blocks = code.around(path, line);
    let named = code.reached_from(&blocks, 1, SUPPORT_BYTES);
    let heading = blocks.first().and_then(|block| code.class_around(block).first());
    blocks.extend(heading.cloned());
    blocks.extend(code.original.find(path).and_then(|file| code.blocks(file).first()).cloned());
    let mut listing = Listing::default();
    for block in blocks.chunks(1).chain(named.chunks(1)) {
        listing.add_within(block, room);
    }
    listing.to_string()
}
