//! What `scan` does with findings beside reporting them: recalls their triage, records the scan and uploads it.

use std::io::Write;
use std::thread::JoinHandle;

use anyhow::{Context, Result, anyhow, ensure};
use lurcher_base::{Confidence, Report};
use lurcher_findings::{Memory, Record, Recorded, ScanOutcome, Subject, Triage};
use lurcher_report::printable;
use lurcher_scan::{BaselineChoice, DETACHED, Draft, Request, Target};

use crate::ledger::{self, Ledger};
use crate::remote::{RemoteArgs, Server, project_on_server};

#[derive(clap::Args)]
pub struct TrackingArgs {
    #[command(flatten)]
    remote: RemoteArgs,
    /// Send the scan, with masked code around each finding, to the server
    #[arg(long)]
    pub upload: bool,
    /// Keep no findings of this scan in LURCHER_HOME
    #[arg(long)]
    no_record: bool,
}

/// A database being opened and asked, beside the scan.
pub struct Recalling {
    thread: JoinHandle<(Option<Ledger>, Result<Memory>)>,
    tracking: Tracking,
    applies_triage: bool,
}

pub struct Tracking {
    subject: Subject,
    /// With what it calls the project.
    server: Option<(Server, String)>,
    will_upload: bool,
    will_record: bool,
    ledger: Option<Ledger>,
}

impl TrackingArgs {
    /// It checks all that it can, so that a mistake shows before the scan.
    pub fn start(self, request: &mut Request, link_base: Option<&str>, is_dry_run: bool) -> Result<Recalling> {
        let target = Target::of(&request.paths)?;
        let head = target.head();
        let mut subject = lurcher_scan::subject(&target, head.as_ref());
        subject.branch = self.remote.branch().unwrap_or(subject.branch);
        subject.project = self.remote.project().unwrap_or(subject.project);
        if let Some(link_base) = link_base {
            let prefix = head.as_ref().map_or("", |head| &head.prefix);
            subject.link_base = Some(lurcher_report::folder_link(link_base, prefix));
        }
        let unnamed =
            "the server must be told which project this is, and it has no git origin\nhelp: give --project NAME";
        let name = || self.remote.project().or_else(|| project_on_server(head.as_ref()?)).context(unnamed);
        let server = self.remote.server()?.map(|server| name().map(|name| (server, name))).transpose()?;
        ensure!(
            !self.upload || server.is_some(),
            "--upload needs a server\nhelp: give --server, or set LURCHER_SERVER"
        );
        ensure!(
            !self.upload || subject.branch != DETACHED,
            "--upload must know the branch, and none is checked out\nhelp: give --branch, or set LURCHER_BRANCH"
        );
        let applies_triage = !matches!(request.triage, BaselineChoice::None);
        // The server has the last word, and an export of it may be out of date.
        if server.is_some() && matches!(request.triage, BaselineChoice::Project) {
            request.triage = BaselineChoice::None;
        }
        let will_record = !self.no_record && !is_dry_run;
        let (its_subject, its_server) = (subject.clone(), server.clone());
        let thread = std::thread::spawn(move || {
            let ledger = (will_record || Ledger::exists()).then(|| Ledger::open(its_subject.clone()));
            let mut memory = ledger.as_ref().map_or(Ok(Memory::default()), Ledger::try_recall);
            if let Some((server, project)) = its_server {
                memory = from_server(&server, &project, &its_subject.branch, memory.unwrap_or_default());
            }
            (ledger, memory)
        });
        let tracking = Tracking { subject, server, will_upload: self.upload, will_record, ledger: None };
        Ok(Recalling { thread, tracking, applies_triage })
    }
}

/// Reproductions and patches are made where the code is, so this machine's are kept.
fn from_server(server: &Server, project: &str, branch: &str, local: Memory) -> Result<Memory> {
    let mut memory = ledger::runtime()?.block_on(server.recall(project, Some(branch)))?;
    memory.repairs.extend(local.repairs);
    Ok(memory)
}

impl Recalling {
    /// Without triage a scan only reports more, so it goes on.
    pub fn finish(self, draft: &mut Draft) -> Tracking {
        let Self { thread, mut tracking, applies_triage } = self;
        let (ledger, memory) = thread.join().unwrap_or_else(|_| (None, Err(anyhow!("it set off a bug in lurcher"))));
        tracking.ledger = ledger;
        match memory {
            Ok(memory) if applies_triage => draft.remember(memory),
            Ok(memory) => draft.remember(Memory { triage: Triage::default(), ..memory }),
            Err(error) if tracking.server.is_some() => {
                draft.report.notes.push(format!("The server's triage is not applied: {error:#}."));
            }
            Err(error) => {
                ledger::warn("this scan is not recorded, and no triage is applied", &error);
                tracking.will_record = false;
            }
        }
        tracking
    }
}

impl Tracking {
    pub fn conclude(&self, draft: Draft, min_confidence: Confidence) -> (Report, Option<Record>) {
        if !self.will_record && !self.will_upload {
            return (draft.finish(min_confidence), None);
        }
        let (report, record) = draft.conclude(min_confidence, self.subject.clone());
        (report, Some(record))
    }

    /// Only an upload can fail: that was asked for.
    pub fn keep(self, mut record: Record) -> Result<()> {
        if let Some(Err(error)) = self.ledger.as_ref().filter(|_| self.will_record).map(|it| it.record(&record)) {
            ledger::warn("this scan is not recorded", &error);
        }
        let Some((server, project)) = self.server.filter(|_| self.will_upload) else { return Ok(()) };
        record.subject = Subject { project, is_tip: false, ..record.subject };
        let Recorded { scan, .. } = ledger::runtime()?.block_on(server.record(&record)).context("the upload failed")?;
        let outcome = match scan.outcome {
            ScanOutcome::Superseded => "it has a newer commit of this branch, so nothing changed".to_owned(),
            _ => format!("{} new, {} fixed, {} open", scan.new, scan.fixed, scan.open.total()),
        };
        let told = format!("Uploaded {} to {}: {outcome}.", scan.project, server.address());
        let _ = writeln!(std::io::stderr(), "{}", printable(&told));
        Ok(())
    }
}
