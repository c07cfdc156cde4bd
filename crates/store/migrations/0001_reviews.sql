-- Only TEXT, BIGINT and DOUBLE PRECISION, and no generated keys: the same statements run on SQLite and Postgres.
-- Times are UTC, as 2026-01-31T09:30:00.000Z.

CREATE TABLE scans (
    id TEXT PRIMARY KEY,
    root TEXT NOT NULL,
    model TEXT NOT NULL,
    status TEXT NOT NULL,
    created_at TEXT NOT NULL,
    finished_at TEXT
);

CREATE TABLE agent_tool_calls (
    scan_id TEXT NOT NULL REFERENCES scans (id),
    sequence BIGINT NOT NULL,
    stage TEXT NOT NULL,
    agent TEXT NOT NULL,
    model TEXT NOT NULL,
    status TEXT NOT NULL,
    error TEXT,
    tool_names TEXT NOT NULL,
    prompt_tokens BIGINT NOT NULL,
    cached_tokens BIGINT NOT NULL,
    completion_tokens BIGINT NOT NULL,
    cost DOUBLE PRECISION,
    duration_ms BIGINT NOT NULL,
    created_at TEXT NOT NULL,
    PRIMARY KEY (scan_id, sequence)
);

CREATE TABLE scan_events (
    scan_id TEXT NOT NULL REFERENCES scans (id),
    sequence BIGINT NOT NULL,
    stage TEXT NOT NULL,
    agent TEXT NOT NULL,
    task_key TEXT NOT NULL,
    status TEXT NOT NULL,
    title TEXT NOT NULL,
    detail TEXT NOT NULL,
    metadata_json TEXT NOT NULL,
    created_at TEXT NOT NULL,
    PRIMARY KEY (scan_id, sequence)
);

CREATE INDEX scan_events_by_agent ON scan_events (scan_id, agent);

-- What each finished unit of review concluded, with hashes of all that it read.
CREATE TABLE unit_results (
    unit_key TEXT PRIMARY KEY,
    result_json TEXT NOT NULL,
    scan_id TEXT NOT NULL REFERENCES scans (id),
    agent TEXT NOT NULL
);

-- The replies that an unfinished unit has had so far.
CREATE TABLE pending_replies (
    unit_key TEXT NOT NULL,
    request_hash TEXT NOT NULL,
    reply_json TEXT NOT NULL,
    PRIMARY KEY (unit_key, request_hash)
);
