-- Who may use the server. Passwords, sessions, tokens and links are kept only as hashes.

CREATE TABLE users (
    name TEXT PRIMARY KEY,
    role TEXT NOT NULL,
    -- NULL until the user has followed a link and chosen one.
    password_hash TEXT,
    created_at TEXT NOT NULL
);

CREATE TABLE sessions (
    hash TEXT PRIMARY KEY,
    user_name TEXT NOT NULL REFERENCES users (name) ON DELETE CASCADE,
    created_at TEXT NOT NULL,
    used_at TEXT NOT NULL
);

CREATE TABLE api_tokens (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    user_name TEXT NOT NULL REFERENCES users (name) ON DELETE CASCADE,
    label TEXT NOT NULL,
    role TEXT NOT NULL,
    created_at TEXT NOT NULL,
    used_at TEXT,
    expires_at TEXT
);

-- One-time links that set a user's password. One with no user makes the first administrator.
CREATE TABLE account_links (
    hash TEXT PRIMARY KEY,
    user_name TEXT REFERENCES users (name) ON DELETE CASCADE,
    expires_at TEXT NOT NULL
);

CREATE TABLE login_attempts (
    user_name TEXT NOT NULL,
    address TEXT NOT NULL,
    created_at TEXT NOT NULL
);
