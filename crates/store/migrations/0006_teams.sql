-- A user's own role still holds for every repository, so nobody loses sight of anything. The new role `member` holds
-- for none, and leaves all to the user's teams.

CREATE TABLE teams (
    name TEXT PRIMARY KEY,
    created_at TEXT NOT NULL
);

CREATE TABLE team_members (
    team TEXT NOT NULL REFERENCES teams (name) ON DELETE CASCADE,
    user_name TEXT NOT NULL REFERENCES users (name) ON DELETE CASCADE,
    role TEXT NOT NULL,
    PRIMARY KEY (user_name, team)
);

-- A project may be given to a team before its first upload, so it need not exist.
CREATE TABLE team_repositories (
    team TEXT NOT NULL REFERENCES teams (name) ON DELETE CASCADE,
    project TEXT NOT NULL,
    PRIMARY KEY (team, project)
);

CREATE INDEX team_repositories_by_project ON team_repositories (project);

-- Who a user is to the identity provider.
CREATE TABLE identities (
    issuer TEXT NOT NULL,
    subject TEXT NOT NULL,
    user_name TEXT NOT NULL UNIQUE REFERENCES users (name) ON DELETE CASCADE,
    signed_on_at TEXT NOT NULL,
    PRIMARY KEY (issuer, subject)
);

-- As the provider named them at the user's last sign-in.
CREATE TABLE user_groups (
    user_name TEXT NOT NULL REFERENCES users (name) ON DELETE CASCADE,
    group_name TEXT NOT NULL,
    PRIMARY KEY (user_name, group_name)
);

CREATE TABLE group_roles (
    group_name TEXT NOT NULL,
    -- NULL for the whole server.
    team TEXT REFERENCES teams (name) ON DELETE CASCADE,
    role TEXT NOT NULL
);

CREATE UNIQUE INDEX one_group_role ON group_roles (group_name, COALESCE(team, ''));

-- Set where a session is shorter than usual.
ALTER TABLE sessions ADD COLUMN ends_at TEXT;

-- The one repository that a token is limited to.
ALTER TABLE api_tokens ADD COLUMN repository TEXT;

CREATE TABLE audit_log (
    -- It sorts in order of time.
    id TEXT PRIMARY KEY,
    at TEXT NOT NULL,
    actor TEXT NOT NULL,
    via TEXT NOT NULL,
    address TEXT,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    detail TEXT NOT NULL
);
