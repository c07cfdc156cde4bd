-- GitHub organisations and GitLab groups whose repositories are added and retired as they come and go.
CREATE TABLE organisations (
    -- The same for every spelling of its URL.
    url TEXT PRIMARY KEY,
    forge TEXT NOT NULL,
    -- These two are given to each repository that it adds.
    schedule TEXT NOT NULL,
    team TEXT REFERENCES teams (name) ON DELETE SET NULL,
    has_forks BIGINT NOT NULL,
    next_listing_at TEXT NOT NULL,
    -- Where a listing that was cut short goes on.
    next_page TEXT,
    listed_at TEXT,
    fault TEXT
);

-- What each listing has done, so that the next does not undo what a person has done since.
CREATE TABLE listed_repositories (
    organisation TEXT NOT NULL REFERENCES organisations (url) ON DELETE CASCADE,
    -- The forge's own, which outlasts a change of name.
    remote_id BIGINT NOT NULL,
    url_key TEXT NOT NULL,
    is_retired BIGINT NOT NULL,
    PRIMARY KEY (organisation, remote_id)
);

-- Set where the secret is a GitHub App's private key.
ALTER TABLE sealed_secrets ADD COLUMN app_id TEXT;

-- The branches that are scanned beside a repository's main one.
CREATE TABLE watched_branches (
    repository TEXT NOT NULL REFERENCES repositories (name) ON DELETE CASCADE,
    name TEXT NOT NULL,
    scanned_commit TEXT,
    scanned_fingerprint TEXT,
    checked_at TEXT,
    fault TEXT,
    PRIMARY KEY (repository, name)
);

-- The watched branch that a run is for. Empty for the main one.
ALTER TABLE runs ADD COLUMN target TEXT NOT NULL DEFAULT '';
DROP INDEX one_unstarted_run;
CREATE UNIQUE INDEX one_unstarted_run ON runs (repository, target) WHERE started_at IS NULL;

-- The CODEOWNERS file of each project's main branch.
CREATE TABLE code_owners (
    project TEXT PRIMARY KEY REFERENCES projects (name) ON DELETE CASCADE,
    text TEXT NOT NULL
);

-- What it says of each file that has a finding.
CREATE TABLE file_owners (
    project TEXT NOT NULL REFERENCES projects (name) ON DELETE CASCADE,
    file TEXT NOT NULL,
    owner TEXT NOT NULL
);

CREATE INDEX file_owners_by_project ON file_owners (project);

-- What CODEOWNERS calls a team, beside its own name.
CREATE TABLE team_handles (
    team TEXT NOT NULL REFERENCES teams (name) ON DELETE CASCADE,
    handle TEXT NOT NULL,
    PRIMARY KEY (team, handle)
);

-- Encrypted.
ALTER TABLE teams ADD COLUMN webhook TEXT;

-- NULL for the server's own webhook.
ALTER TABLE notifications ADD COLUMN team TEXT REFERENCES teams (name) ON DELETE CASCADE;
ALTER TABLE notifications ADD COLUMN project TEXT;
UPDATE notifications SET project = (SELECT project FROM recorded_scans WHERE id = notifications.id);
