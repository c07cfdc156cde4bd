CREATE TABLE projects (
    name TEXT PRIMARY KEY,
    default_branch TEXT,
    -- Who said so: 0 for a guess, 1 for an upload, 2 for a scanner that had the repository.
    default_authority BIGINT NOT NULL DEFAULT 0,
    -- Every change raises it first, which locks the project and orders its history.
    revision BIGINT NOT NULL,
    created_at TEXT NOT NULL
);

-- The scan that each branch's state comes from.
CREATE TABLE branches (
    project TEXT NOT NULL REFERENCES projects (name),
    name TEXT NOT NULL,
    scan_id TEXT NOT NULL,
    scanned_at TEXT NOT NULL,
    subject_json TEXT NOT NULL,
    PRIMARY KEY (project, name)
);

CREATE TABLE recorded_scans (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL REFERENCES projects (name),
    branch TEXT NOT NULL,
    revision BIGINT NOT NULL,
    recorded_at TEXT NOT NULL,
    summary_json TEXT NOT NULL,
    report_json TEXT NOT NULL,
    routes_json TEXT NOT NULL,
    threat_model_json TEXT NOT NULL
);

CREATE INDEX recorded_scans_by_branch ON recorded_scans (project, branch, revision);
CREATE INDEX recorded_scans_by_time ON recorded_scans (recorded_at);

-- What branches share of a finding.
CREATE TABLE findings (
    finding_key TEXT PRIMARY KEY,
    project TEXT NOT NULL REFERENCES projects (name),
    id TEXT NOT NULL,
    sketch_json TEXT NOT NULL,
    decision_json TEXT NOT NULL,
    assignee TEXT,
    -- Cleared once the expiry has been acted on.
    expires TEXT
);

CREATE INDEX findings_by_project ON findings (project);
CREATE INDEX findings_by_expiry ON findings (expires) WHERE expires IS NOT NULL;

-- A finding on one branch: only what lists need, so that searching them all is quick.
CREATE TABLE finding_branches (
    finding_key TEXT NOT NULL REFERENCES findings (finding_key),
    branch TEXT NOT NULL,
    project TEXT NOT NULL,
    is_default BIGINT NOT NULL,
    status TEXT NOT NULL,
    -- From 0 for critical to 3 for low.
    severity BIGINT NOT NULL,
    search TEXT NOT NULL,
    id TEXT NOT NULL,
    -- The id that the last scan gave it.
    scanned_id TEXT NOT NULL,
    rule TEXT NOT NULL,
    title TEXT NOT NULL,
    file TEXT NOT NULL,
    line BIGINT NOT NULL,
    assignee TEXT,
    expires TEXT,
    first_seen TEXT NOT NULL,
    PRIMARY KEY (finding_key, branch)
);

CREATE INDEX finding_branches_by_project ON finding_branches (project, branch, status, severity);
CREATE INDEX finding_branches_by_severity ON finding_branches (is_default, severity, first_seen DESC, finding_key, status);
CREATE INDEX finding_branches_by_age ON finding_branches (is_default, first_seen, finding_key, status, severity);

CREATE TABLE finding_sightings (
    finding_key TEXT NOT NULL REFERENCES findings (finding_key),
    branch TEXT NOT NULL,
    -- It is in `tracked_json` too, which is many times the size.
    sketch_json TEXT NOT NULL,
    tracked_json TEXT NOT NULL,
    PRIMARY KEY (finding_key, branch)
);

CREATE TABLE finding_events (
    finding_key TEXT NOT NULL REFERENCES findings (finding_key),
    revision BIGINT NOT NULL,
    position BIGINT NOT NULL,
    project TEXT NOT NULL,
    at TEXT NOT NULL,
    author TEXT,
    branch TEXT,
    status TEXT,
    text TEXT NOT NULL,
    scan_id TEXT,
    -- The scan that tells of it. Empty while an expiry waits for the next scan; null if it is no news.
    news_of TEXT,
    PRIMARY KEY (finding_key, revision, position)
);

CREATE INDEX finding_events_by_news ON finding_events (project, news_of) WHERE news_of IS NOT NULL;

-- How the open findings of a project's default branch changed on one day. Their sum is what is open.
CREATE TABLE open_changes (
    project TEXT NOT NULL REFERENCES projects (name),
    day TEXT NOT NULL,
    critical BIGINT NOT NULL,
    high BIGINT NOT NULL,
    medium BIGINT NOT NULL,
    low BIGINT NOT NULL,
    PRIMARY KEY (project, day)
);

-- A reproduction or a patch, for one state of a finding's code.
CREATE TABLE repairs (
    project TEXT NOT NULL,
    scanned_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    code_hash TEXT NOT NULL,
    repair_json TEXT NOT NULL,
    saved_at TEXT NOT NULL,
    PRIMARY KEY (project, scanned_id, kind, code_hash)
);
