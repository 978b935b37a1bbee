CREATE TABLE users (
    name          TEXT PRIMARY KEY COLLATE NOCASE,
    password_hash TEXT NOT NULL,            -- argon2id, with its salt and costs
    added_at      TEXT NOT NULL             -- ISO 8601, in UTC
) STRICT;

-- So that restoring an older backup does not let them back in.
CREATE TABLE removed_users (name TEXT PRIMARY KEY COLLATE NOCASE) STRICT;

-- OAuth clients. Anyone may register one, and it can do nothing until a user signs in through it.
CREATE TABLE clients (
    id     TEXT NOT NULL UNIQUE,
    record TEXT NOT NULL,                   -- JSON, as RFC 7591 has it
    used   INTEGER NOT NULL DEFAULT 0
) STRICT;

-- One sign-in of one user through one client. It outlives each of its tokens.
CREATE TABLE grants (
    id     TEXT PRIMARY KEY,
    user   TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    client TEXT NOT NULL REFERENCES clients (id),
    terms  TEXT NOT NULL                    -- JSON: what the client asked for, with its PKCE challenge
) STRICT;
CREATE INDEX grants_by_user ON grants (user);

CREATE TABLE tokens (
    hash       TEXT PRIMARY KEY,            -- SHA-256; the token itself is stored nowhere
    grant_id   TEXT NOT NULL REFERENCES grants ON DELETE CASCADE,
    kind       TEXT NOT NULL CHECK (kind IN ('code', 'access', 'refresh')),
    expires_at INTEGER NOT NULL,            -- in seconds since 1970
    spent      INTEGER NOT NULL DEFAULT 0   -- a spent one is kept, so that its reuse is noticed
) STRICT, WITHOUT ROWID;
CREATE INDEX tokens_by_grant ON tokens (grant_id);
CREATE INDEX tokens_by_expiry ON tokens (expires_at);
