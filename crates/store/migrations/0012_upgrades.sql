-- The scan that the branch's next one is compared with, if a later release makes that. It stays until such a scan is whole.
ALTER TABLE branches ADD COLUMN precedent_json TEXT;
UPDATE branches SET precedent_json = subject_json;

-- The release that found it in code that an earlier one had scanned. It is in `tracked_json` too.
ALTER TABLE finding_branches ADD COLUMN found_by_upgrade TEXT;

-- What one scan's upgrade found, for one webhook. These are gathered into one message.
CREATE TABLE upgrade_news (
    id TEXT PRIMARY KEY,
    -- NULL for the server's own webhook.
    team TEXT REFERENCES teams (name) ON DELETE CASCADE,
    project TEXT NOT NULL REFERENCES projects (name) ON DELETE CASCADE,
    version TEXT NOT NULL,
    counts_json TEXT NOT NULL,
    is_told BIGINT NOT NULL DEFAULT 0,
    created_at TEXT NOT NULL
);
