//! Fetches the newest commit of one branch, in process, and writes its files to a folder.
//!
//! Invariant: no git configuration is read, so no hook, filter or credential helper runs; and no
//! submodule is fetched.

mod checkout;
mod http;

use std::num::NonZeroU32;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use gix::progress::Discard;
use gix::protocol::handshake::Ref;
use gix::remote::Direction;
use gix::remote::fetch::{Shallow, Tags};
use gix_transport::Protocol;
use gix_transport::client::blocking_io::http::Transport;
use reqwest::Url;

use crate::Login;
use crate::job::Fault;

pub(crate) struct Source<'a> {
    pub url: Url,
    /// None for the repository's default.
    pub branch: Option<&'a str>,
    pub login: Option<Login>,
    /// For what is downloaded, and again for what is written.
    pub most_bytes: u64,
}

pub(crate) struct Head {
    pub branch: String,
    pub commit: String,
}

pub(crate) struct Checkout {
    pub head: Head,
    /// The paths where a submodule would be.
    pub submodules: Vec<String>,
}

/// Nothing is downloaded, and the result is `None`, unless `is_wanted` says so of the branch's
/// head.
pub(crate) fn fetch(
    source: Source,
    folder: &Path,
    is_wanted: impl FnOnce(&Head) -> Result<bool, Fault>,
) -> Result<Option<Checkout>, Fault> {
    let (kind, isolated) = (gix::create::Kind::WithWorktree, gix::open::Options::isolated());
    let repository =
        gix::ThreadSafeRepository::init_opts(folder, kind, Default::default(), isolated);
    let repository = repository.map_err(unusable)?.to_thread_local();
    let wanted = source.branch.map_or("HEAD".to_owned(), |branch| format!("refs/heads/{branch}"));
    let (named, most_bytes) = (source.branch, source.most_bytes);
    let fetched = download(&repository, source, &wanted, |references| {
        let (branch, commit) = find(references, &wanted).ok_or_else(|| {
            Fault::lasting(match named {
                Some(branch) => format!("the repository has no branch `{branch}`"),
                None => {
                    "the repository has no commit on its default branch; push one, or name a branch"
                        .to_owned()
                }
            })
        })?;
        let head = Head { branch, commit: commit.to_string() };
        Ok(is_wanted(&head)?.then_some((head, commit)))
    })?;
    let Some((head, commit)) = fetched else { return Ok(None) };
    let submodules = checkout::write(&repository, commit, folder, most_bytes)?;
    Ok(Some(Checkout { head, submodules }))
}

/// Adds one more commit to the repository that `fetch` made, and writes none of its files.
pub(crate) fn fetch_commit(source: Source, folder: &Path, commit: &str) -> Result<(), Fault> {
    // An upload may have named it.
    let commit = gix::ObjectId::from_hex(commit.as_bytes()).map_err(unusable)?;
    let repository = gix::open::Options::isolated().open(folder).map_err(unusable)?;
    let most_bytes = source.most_bytes;
    download(&repository, source, &commit.to_string(), |_| Ok(Some(())))?;
    checkout::measured_tree(&repository, commit, most_bytes).map(drop)
}

/// Downloads a reference or a commit without its history, unless `choose` gives nothing for the host's
/// references.
fn download<T>(
    repository: &gix::Repository,
    source: Source,
    wanted: &str,
    choose: impl FnOnce(&[Ref]) -> Result<Option<T>, Fault>,
) -> Result<Option<T>, Fault> {
    let first_fault = http::FirstFault::default();
    let failed = |cause: gix::Error| first_fault.get().cloned().unwrap_or_else(|| unusable(cause));
    let url = gix::url::parse(source.url.as_str()).map_err(unusable)?;
    let remote = repository.remote_at(url.clone()).map_err(unusable)?.with_fetch_tags(Tags::None);
    let remote = remote.with_refspecs([wanted], Direction::Fetch).map_err(unusable)?;

    let connection =
        http::Connection::new(&source.url, source.login, source.most_bytes, first_fault.clone())?;
    let transport = Transport::new_http(connection, url, Protocol::V2, false);
    let connection = remote.to_connection_with_transport(transport).with_credentials(|_| Ok(None));
    let prepared = connection.prepare_fetch(Discard, Default::default()).map_err(failed)?;
    let Some(chosen) = choose(&prepared.ref_map().remote_refs)? else { return Ok(None) };
    let prepared = prepared.with_shallow(Shallow::DepthAtRemote(NonZeroU32::MIN));
    prepared.receive(Discard, &AtomicBool::new(false)).map_err(failed)?;
    Ok(Some(chosen))
}

/// The branch that a reference is or points to, and its commit.
fn find(references: &[Ref], wanted: &str) -> Option<(String, gix::ObjectId)> {
    let reference = references.iter().find(|reference| reference.unpack().0 == wanted)?;
    let name = match reference {
        Ref::Symbolic { target, .. } => target.to_string(),
        _ => wanted.to_owned(),
    };
    Some((
        name.strip_prefix("refs/heads/").unwrap_or(&name).to_owned(),
        reference.unpack().1?.to_owned(),
    ))
}

pub(crate) fn is_branch_name(name: &str) -> bool {
    gix::refs::FullName::try_from(format!("refs/heads/{name}")).is_ok()
}

fn unusable(cause: impl std::fmt::Display) -> Fault {
    Fault::lasting(format!("cannot fetch the repository: {cause:#}"))
}

fn too_large(most_bytes: u64) -> Fault {
    Fault::lasting(format!(
        "the commit is larger than {} MB; raise --max-repository-mb",
        most_bytes >> 20
    ))
}
