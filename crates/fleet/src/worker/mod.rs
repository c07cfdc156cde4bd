//! A worker: takes turns from the queues, keeps the schedule and prunes. Any number may share a
//! database.

mod checkouts;
mod process;
mod turn;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::{FuturesUnordered, StreamExt};
use lurcher_store::fleet::Turn;
use lurcher_store::{Transcripts, days_ago};
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::queue::Queue;
use crate::{Error, Fleet, Phase, log};

const TICK: Duration = Duration::from_secs(1);
/// Each time compares every ticket with its finding.
const TICKETS_EVERY: Duration = Duration::from_secs(3);
const TIDY_EVERY: Duration = Duration::from_secs(3600);
/// Within the ten seconds that Docker allows.
const HAND_OVER: Duration = Duration::from_secs(8);
/// After the database fails.
const RESPITE: Duration = Duration::from_secs(5);
/// A branch that only CI uploads, and that has not been scanned for this long, has been merged or
/// abandoned.
const BRANCH_DAYS: u32 = 90;

/// How one process works.
#[derive(Clone, Serialize, Deserialize)]
pub struct Crew {
    /// How many turns of the engine, and of review, run at once.
    pub scans: usize,
    pub reviews: usize,
    /// For one turn.
    pub time_limit: Duration,
    pub memory_mb: u64,
    pub repository_mb: u64,
    /// A worker that is silent for this long loses its jobs and its slots at the model.
    pub dead_after: Duration,
    pub keep_days: u32,
    /// The program whose `job` command calls `job::run`, and what that is to hand to its
    /// `configure`.
    pub program: PathBuf,
    pub options: serde_json::Value,
}

struct Worker {
    fleet: Fleet,
    crew: Crew,
    stop: CancellationToken,
}

impl Fleet {
    /// Works until `stop`, then hands its scans back to the queue. It outlasts a failure of the
    /// database.
    pub async fn work(&self, crew: Crew, stop: impl Future<Output = ()>) {
        let worker = Arc::new(Worker { fleet: self.clone(), crew, stop: CancellationToken::new() });
        // A queue asks the database for work whenever it is polled. This polls only the one that
        // woke, where in a plain join each answer would set the others asking, without rest.
        let queues = FuturesUnordered::from_iter([
            worker.consume(Queue::Runs(Phase::Engine), worker.crew.scans),
            worker.consume(Queue::Runs(Phase::Review), worker.crew.reviews),
            worker.consume(Queue::Notifications, 1),
        ]);
        let working = async {
            tokio::join!(
                queues.count(),
                worker.every(TICK, || worker.tick()),
                worker.every(TICK, || self.list_due_organisations()),
                worker.every(TICKETS_EVERY, || self.work_on_tickets()),
                worker.every(TIDY_EVERY, || worker.tidy())
            )
        };
        let stopping = async {
            stop.await;
            worker.stop.cancel();
            tokio::time::sleep(HAND_OVER).await;
        };
        tokio::select! {
            _ = working => {}
            () = stopping => log("not all work could be handed back; other workers will take it over"),
        }
    }
}

impl Worker {
    async fn consume(self: &Arc<Self>, queue: Queue, at_once: usize) {
        let worker = self.clone();
        let handle = move |turn| {
            let worker = worker.clone();
            async move { Ok(worker.handle(queue, turn).await?) }
        };
        while at_once > 0 && !self.stop.is_cancelled() {
            let consumed = self.fleet.queues.consume(
                queue,
                at_once,
                self.crew.dead_after,
                self.stop.clone(),
                handle.clone(),
            );
            if let Err(error) = consumed.await {
                self.rest_after(&error).await;
            }
        }
    }

    /// After an error, the queue hands the turn out again.
    async fn handle(&self, queue: Queue, turn: Turn) -> Result<(), Error> {
        let handled = match queue {
            Queue::Runs(_) => self.take_turn(&turn).await,
            Queue::Notifications => self.fleet.deliver(&turn).await,
        };
        // A queue that is stopping holds on to its connection until this returns. The next worker's
        // tick dispatches.
        let handled = handled
            .and(self.stop.run_until_cancelled(self.fleet.dispatch()).await.unwrap_or(Ok(())));
        if let Err(error) = &handled {
            self.rest_after(error).await;
        }
        handled
    }

    async fn every<F: Future<Output = Result<(), Error>>>(
        &self,
        period: Duration,
        chore: impl Fn() -> F,
    ) {
        let forever = async {
            loop {
                match chore().await {
                    Ok(()) => tokio::time::sleep(period).await,
                    Err(error) => self.rest_after(&error).await,
                }
            }
        };
        self.stop.run_until_cancelled(forever).await;
    }

    async fn rest_after(&self, error: &Error) {
        log(error.to_string());
        self.stop.run_until_cancelled(tokio::time::sleep(RESPITE)).await;
    }

    async fn tick(&self) -> Result<(), Error> {
        self.fleet.queue_scheduled_scans().await?;
        // A process that reviews nothing may not know the budget.
        if self.crew.reviews > 0 {
            self.fleet.resume_reviews().await?;
        }
        self.fleet.announce_upgrade().await?;
        self.fleet.dispatch().await
    }

    async fn tidy(&self) -> Result<(), Error> {
        let (store, days) = (&self.fleet.store, self.crew.keep_days);
        self.fleet.redispatch().await?;
        checkouts::sweep(&self.fleet.place.home).await;
        store.prune_transcripts(Transcripts::All, days).await?;
        store.prune_runs(&days_ago(days)).await?;
        store.forget_branches(&days_ago(days.max(BRANCH_DAYS))).await?;
        self.fleet.queues.prune().await
    }
}
