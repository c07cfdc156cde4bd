CREATE TABLE trackers (
    name TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    -- Jira's site; a repository whose issues are used; or, with `in_each_repository`, what those are under.
    url TEXT NOT NULL,
    in_each_repository BIGINT NOT NULL,
    -- Jira's.
    project TEXT,
    issue_type TEXT,
    -- NULL if it serves all findings.
    team TEXT REFERENCES teams (name) ON DELETE CASCADE,
    -- A new finding of this severity or higher gets a ticket unasked.
    from_severity TEXT,
    may_be_public BIGINT NOT NULL,
    username TEXT,
    -- Encrypted. Without one, a forge's tracker uses the credential of its URL.
    token TEXT,
    -- This server's address, for a worker that has no --public-url.
    site TEXT NOT NULL
);

-- The row comes before the ticket and outlasts its tracker, so that no finding has two.
CREATE TABLE tickets (
    finding_key TEXT PRIMARY KEY REFERENCES findings (finding_key) ON DELETE CASCADE,
    project TEXT NOT NULL,
    tracker TEXT REFERENCES trackers (name) ON DELETE SET NULL,
    -- The URL of the Jira site or the repository that it is in.
    place TEXT NOT NULL,
    -- wanted, open or closed
    state TEXT NOT NULL,
    -- Set before the tracker is first asked to make it, since the answer may be lost.
    asked_at TEXT,
    remote_id TEXT,
    url TEXT,
    fault TEXT,
    -- In a row.
    failures BIGINT NOT NULL DEFAULT 0,
    -- Not before this. A worker moves it on while it works.
    due_at TEXT NOT NULL
);
