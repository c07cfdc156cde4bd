-- A stopped repository keeps its runs and its credential, and can be resumed.
ALTER TABLE repositories ADD COLUMN stopped_at TEXT;
-- Why the latest attempt failed. It stays while the scan is tried again.
ALTER TABLE repositories ADD COLUMN fault TEXT;
-- Set by an incomplete run and cleared by a complete one, whatever is uploaded between them.
ALTER TABLE repositories ADD COLUMN incomplete_at TEXT;
-- Set from a change of branch until the new branch has results.
ALTER TABLE repositories ADD COLUMN branch_changed_at TEXT;

UPDATE repositories SET
    fault = (SELECT CASE WHEN state = 'failed' THEN COALESCE(note, '') END FROM runs
             WHERE repository = repositories.name AND finished_at IS NOT NULL ORDER BY created_at DESC LIMIT 1),
    incomplete_at = (SELECT CASE WHEN state = 'incomplete' THEN finished_at END FROM runs
                     WHERE repository = repositories.name AND state IN ('complete', 'incomplete')
                     ORDER BY created_at DESC LIMIT 1);

-- When a complete scan of the branch was last recorded.
ALTER TABLE branches ADD COLUMN checked_at TEXT;

UPDATE branches SET checked_at = (SELECT MAX(recorded_at) FROM recorded_scans AS s
    WHERE s.project = branches.project AND s.branch = branches.name AND s.summary_json LIKE '%"outcome":"complete"%');

-- Projects that were uploaded from a folder of a repository that the server scans. That repository counts for them.
CREATE TABLE folders (
    project TEXT PRIMARY KEY REFERENCES projects (name) ON DELETE CASCADE,
    repository TEXT NOT NULL REFERENCES repositories (name) ON DELETE CASCADE
);

INSERT INTO folders (project, repository)
SELECT folder.name, MAX(r.name) FROM repositories AS r
JOIN projects AS whole ON whole.name = r.name AND whole.default_authority = 2
JOIN projects AS folder ON SUBSTR(folder.name, 1, LENGTH(r.name) + 1) = r.name || '/'
WHERE folder.name NOT IN (SELECT name FROM repositories)
GROUP BY folder.name;

-- When it last came back after it was fixed, dismissed or waived.
ALTER TABLE finding_branches ADD COLUMN returned_at TEXT;

UPDATE finding_branches SET returned_at = (SELECT MAX(at) FROM finding_events AS e
    WHERE e.finding_key = finding_branches.finding_key AND e.branch = finding_branches.branch
    AND e.status = 'reopened' AND e.news_of IS NOT NULL)
WHERE status = 'reopened';

-- Routes are in a sighting's JSON, which shared SQL cannot read. The server adds them to `search` when it starts.
ALTER TABLE finding_branches ADD COLUMN has_routes BIGINT DEFAULT 1;
UPDATE finding_branches SET has_routes = NULL;
CREATE INDEX finding_branches_lacking_routes ON finding_branches (finding_key) WHERE has_routes IS NULL;

-- A list is counted and paged from these alone, so they hold every column that the usual filters test.
DROP INDEX finding_branches_by_severity;
DROP INDEX finding_branches_by_age;
CREATE INDEX finding_branches_by_severity
    ON finding_branches (is_default, severity, first_seen DESC, finding_key, status, project, returned_at);
CREATE INDEX finding_branches_by_age
    ON finding_branches (is_default, first_seen, finding_key, status, severity, project, returned_at);

CREATE INDEX findings_by_assignee ON findings (assignee, project) WHERE assignee IS NOT NULL;
CREATE INDEX finding_events_by_fix ON finding_events (scan_id) WHERE status = 'fixed';

-- The review that got the reply, so that it goes when its repository is deleted.
ALTER TABLE pending_replies ADD COLUMN scan_id TEXT;

-- The answer to each form, which is given again if the form is sent again.
CREATE TABLE sent_forms (
    hash TEXT PRIMARY KEY,
    -- Encrypted with a key that only the form's sender has. NULL while the form is being acted on.
    answer TEXT,
    created_at TEXT NOT NULL
);

CREATE INDEX sent_forms_by_age ON sent_forms (created_at);
