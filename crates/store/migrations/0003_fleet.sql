CREATE TABLE repositories (
    -- The project that its findings belong to.
    name TEXT PRIMARY KEY,
    url TEXT NOT NULL,
    -- The same for every spelling of the URL.
    url_key TEXT NOT NULL UNIQUE,
    -- NULL follows the default branch.
    branch TEXT,
    schedule TEXT NOT NULL,
    next_scan_at TEXT,
    -- Set while the newest results come from a complete scan: its commit, and a hash of its version and settings.
    scanned_commit TEXT,
    scanned_fingerprint TEXT,
    checked_at TEXT,
    created_at TEXT NOT NULL
);

-- Named by a URL's key if it is a credential, which has a user name, and otherwise by its purpose.
CREATE TABLE sealed_secrets (
    name TEXT PRIMARY KEY,
    username TEXT,
    sealed TEXT NOT NULL
);

CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    repository TEXT NOT NULL REFERENCES repositories (name) ON DELETE CASCADE,
    triggered_by TEXT NOT NULL,
    phase TEXT NOT NULL,
    state TEXT NOT NULL,
    stage TEXT NOT NULL,
    note TEXT,
    branch TEXT,
    commit_id TEXT,
    fingerprint TEXT,
    scan_id TEXT,
    journal_id TEXT,
    units BIGINT NOT NULL DEFAULT 0,
    finished_units BIGINT NOT NULL DEFAULT 0,
    cached_units BIGINT NOT NULL DEFAULT 0,
    tokens BIGINT NOT NULL DEFAULT 0,
    cost DOUBLE PRECISION NOT NULL DEFAULT 0,
    -- Each time that a run goes to the queue is a turn. A job for an earlier turn does nothing.
    turn BIGINT NOT NULL DEFAULT 1,
    dispatched_turn BIGINT NOT NULL DEFAULT 0,
    -- Not before this. It is also the run's place in the queue.
    due_at TEXT NOT NULL,
    -- The tries in a row that came to no result.
    attempts BIGINT NOT NULL DEFAULT 0,
    -- The one try that may write. It is NULL unless the run is running.
    holder TEXT,
    -- The size of the call that the budget last refused.
    needed_tokens BIGINT NOT NULL DEFAULT 0,
    created_at TEXT NOT NULL,
    started_at TEXT,
    finished_at TEXT
);

CREATE INDEX runs_by_repository ON runs (repository, created_at);
CREATE INDEX runs_by_age ON runs (created_at);
CREATE INDEX runs_by_state ON runs (state);
-- Requests for a scan join the one that has not started, and a repository's commits are published in order.
CREATE UNIQUE INDEX one_unstarted_run ON runs (repository) WHERE started_at IS NULL;
CREATE UNIQUE INDEX one_engine_run ON runs (repository) WHERE state = 'running' AND phase = 'engine';

-- What the day's calls used, and the most that those in flight could use.
CREATE TABLE daily_tokens (
    day TEXT PRIMARY KEY,
    tokens BIGINT NOT NULL
);

CREATE TABLE spending (
    day TEXT NOT NULL,
    repository TEXT NOT NULL,
    tokens BIGINT NOT NULL,
    cost DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (day, repository)
);

-- A row for each call in flight. Its holder renews it, so a dead worker's slots come free.
CREATE TABLE endpoint_slots (
    endpoint TEXT NOT NULL,
    slot BIGINT NOT NULL,
    holder TEXT NOT NULL,
    expires_at TEXT NOT NULL,
    PRIMARY KEY (endpoint, slot)
);

CREATE TABLE endpoint_paces (
    endpoint TEXT PRIMARY KEY,
    -- In milliseconds since 1970.
    next_start BIGINT NOT NULL
);

CREATE TABLE notifications (
    -- The recorded scan that it tells of.
    id TEXT PRIMARY KEY,
    message TEXT NOT NULL,
    -- pending, sent or failed
    state TEXT NOT NULL,
    error TEXT,
    turn BIGINT NOT NULL DEFAULT 1,
    dispatched_turn BIGINT NOT NULL DEFAULT 0,
    due_at TEXT NOT NULL,
    created_at TEXT NOT NULL
);

CREATE INDEX notifications_by_state ON notifications (state);

-- When pruning first saw the reply.
ALTER TABLE pending_replies ADD COLUMN noticed_at TEXT;
CREATE INDEX unit_results_by_scan ON unit_results (scan_id, agent);
