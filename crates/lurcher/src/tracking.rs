//! What `scan` does with findings beside reporting them: recalls their triage, records the scan and
//! uploads it.

use std::io::Write;
use std::thread::JoinHandle;

use anyhow::{Context, Result, bail, ensure};
use lurcher_base::{Confidence, Report};
use lurcher_findings::{Memory, Record, Recorded, ScanOutcome, Subject, Triage, short_hash};
use lurcher_report::printable;
use lurcher_scan::{DETACHED, Draft, FileChoice, Request, Target};

use crate::ledger::{self, Ledger};
use crate::remote::RemoteArgs;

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
    thread: JoinHandle<(Ledger, Result<Memory>)>,
    applies_triage: bool,
    will_upload: bool,
    will_record: bool,
}

pub struct Tracking {
    ledger: Ledger,
    will_upload: bool,
    will_record: bool,
}

impl TrackingArgs {
    /// It checks all that it can, so that a mistake shows before the scan.
    pub fn start(
        self,
        request: &mut Request,
        link_base: Option<&str>,
        is_dry_run: bool,
    ) -> Result<Recalling> {
        let target = Target::of(&request.paths)?;
        let mut owner = self.remote.owner(&target)?;
        if let Some(link_base) = link_base {
            owner.subject.link_base =
                Some(lurcher_report::folder_link(link_base, &target.repository_prefix()));
        }
        ensure!(
            !self.upload || owner.server.is_some(),
            "--upload needs a server\nhelp: give --server, or set LURCHER_SERVER"
        );
        if self.upload && owner.subject.branch == DETACHED {
            let is_unreadable = target.head().is_some_and(|head| head.uses_reftable);
            let cause = if is_unreadable { lurcher_scan::REFTABLE } else { "none is checked out" };
            bail!(
                "--upload must know the branch, and {cause}\nhelp: give --branch, or set LURCHER_BRANCH"
            );
        }
        let applies_triage = !matches!(request.triage, FileChoice::None);
        // The server has the last word, and an export of it may be out of date.
        if owner.server.is_some() && matches!(request.triage, FileChoice::Project) {
            request.triage = FileChoice::None;
        }
        let will_record = !self.no_record && !is_dry_run;
        let thread = std::thread::spawn(move || {
            let ledger = Ledger::open(owner, will_record);
            let memory = ledger.try_recall();
            (ledger, memory)
        });
        Ok(Recalling { thread, applies_triage, will_upload: self.upload, will_record })
    }
}

impl Recalling {
    /// Without triage a scan only reports more, so it goes on.
    pub fn finish(self, draft: &mut Draft) -> Tracking {
        let Self { thread, applies_triage, will_upload, mut will_record } = self;
        let (ledger, memory) =
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        match memory {
            Ok(memory) if applies_triage => draft.remember(memory),
            Ok(memory) => draft.remember(Memory { triage: Triage::default(), ..memory }),
            Err(error) if ledger.server.is_some() => {
                draft.report.notes.push(format!("The server's triage is not applied: {error:#}."));
            }
            Err(error) => {
                ledger::warn("this scan is not recorded, and no triage is applied", &error);
                will_record = false;
            }
        }
        Tracking { ledger, will_upload, will_record }
    }
}

impl Tracking {
    pub fn subject(&self) -> &Subject {
        &self.ledger.subject
    }

    pub fn conclude(&self, draft: Draft, min_confidence: Confidence) -> (Report, Option<Record>) {
        if !self.will_record && !self.will_upload {
            return (draft.finish(min_confidence), None);
        }
        let (report, record) = draft.conclude(min_confidence, self.ledger.subject.clone());
        (report, Some(record))
    }

    /// Only an upload can fail: that was asked for.
    pub fn keep(self, mut record: Record) -> Result<()> {
        if self.will_record
            && let Err(error) = self.ledger.record(&record)
        {
            ledger::warn("this scan is not recorded", &error);
        }
        let Some((server, project)) = self.ledger.server.as_ref().filter(|_| self.will_upload)
        else {
            return Ok(());
        };
        // The server may keep its findings in this very home.
        record.id = short_hash(&record.id);
        record.subject = Subject { project: project.clone(), is_tip: false, ..record.subject };
        let Recorded { scan, .. } =
            ledger::runtime()?.block_on(server.record(&record)).context("the upload failed")?;
        let outcome = match scan.outcome {
            ScanOutcome::Superseded => {
                "it has a newer commit of this branch, so nothing changed".to_owned()
            }
            _ => {
                let info = (scan.info > 0).then(|| format!(", {} for information", scan.info));
                let (open, info) = (scan.open.total(), info.unwrap_or_default());
                let old = (scan.found_by_upgrade > 0).then(|| {
                    format!(", {} found in old code by the upgrade", scan.found_by_upgrade)
                });
                let (new, old, fixed) = (scan.new, old.unwrap_or_default(), scan.fixed);
                format!("{new} new{old}, {fixed} fixed, {open} open{info}")
            }
        };
        let told = format!("Uploaded {} to {}: {outcome}.", scan.project, server.address());
        let _ = writeln!(std::io::stderr(), "{}", printable(&told));
        Ok(())
    }
}
