CREATE TABLE requests (
    number        INTEGER PRIMARY KEY AUTOINCREMENT,
    id            TEXT NOT NULL UNIQUE,
    created_at    TEXT NOT NULL,         -- ISO 8601, in UTC
    caller        TEXT NOT NULL,         -- one run of a shim, one sign-in over HTTP, or "port"
    user          TEXT,                  -- who is signed in; null except over HTTP
    agent         TEXT NOT NULL,         -- the caller's name, as shown
    authenticated INTEGER NOT NULL,
    reply_limit   INTEGER,
    fingerprint   TEXT,                  -- of the content; null where a retry may not find it
    kind          TEXT NOT NULL,
    tool          TEXT NOT NULL,
    title         TEXT NOT NULL,
    project       TEXT,
    question      TEXT,
    options       TEXT NOT NULL,         -- a JSON list
    subjects      TEXT NOT NULL,         -- a JSON list of what an approval covers, such as theme ids
    body          TEXT NOT NULL,
    data          TEXT,                  -- JSON, for a screen to draw
    margin        TEXT,                  -- JSON: the checks and figures beside a document
    held_result   TEXT                   -- JSON: what the agent gets along with the decision
) STRICT;
CREATE INDEX requests_by_content ON requests (fingerprint) WHERE fingerprint IS NOT NULL;

-- The requests that have no decision, so that listing them never reads the history.
CREATE TABLE pending (
    number        INTEGER PRIMARY KEY REFERENCES requests,
    caller        TEXT NOT NULL,
    unsent        TEXT NOT NULL DEFAULT '', -- the PM's half-typed reply
    unsent_edit   TEXT,                     -- and their edit of a document, until they approve it
    snoozed_until TEXT
) STRICT;
CREATE INDEX pending_by_caller ON pending (caller);

-- The one call that a request answers. A retry takes the place of the call that gave up.
CREATE TABLE calls (
    number INTEGER PRIMARY KEY REFERENCES requests,
    key    TEXT NOT NULL UNIQUE
) STRICT;

-- The key forbids a second decision, and the check keeps empty feedback for approvals alone.
CREATE TABLE decisions (
    number      INTEGER PRIMARY KEY REFERENCES requests,
    status      TEXT NOT NULL CHECK (status IN ('approved', 'replied', 'rejected', 'superseded')),
    decided_at  TEXT NOT NULL,
    decided_by  TEXT NOT NULL,
    decided_via TEXT NOT NULL,
    edited      INTEGER NOT NULL,
    feedback    TEXT NOT NULL CHECK (status = 'approved' OR feedback <> ''),
    final_text  TEXT,
    unsent      TEXT NOT NULL DEFAULT '', -- a half-typed reply that another decision overtook
    unsent_edit TEXT                      -- an edit that was not approved
) STRICT;
CREATE INDEX decisions_by_time ON decisions (decided_at);

-- The calls that were handed a decision. It is written before the decision leaves.
CREATE TABLE deliveries (
    key    TEXT NOT NULL,
    number INTEGER NOT NULL REFERENCES decisions,
    PRIMARY KEY (key, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX deliveries_by_request ON deliveries (number);

CREATE TABLE approved_subjects (subject TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
