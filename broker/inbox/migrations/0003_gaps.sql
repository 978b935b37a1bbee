-- A gap is a group of like reports about one server. It holds the PM's note, so its number never changes.
CREATE TABLE gaps (
    number      INTEGER PRIMARY KEY,
    note        TEXT NOT NULL DEFAULT '',
    merged_into INTEGER REFERENCES gaps -- its reports stay its own, so that a merge can be undone
) STRICT;

CREATE TABLE gap_reports (
    number          INTEGER PRIMARY KEY AUTOINCREMENT,
    report_id       TEXT UNIQUE,            -- the same on a repeat; null where the sender gives none
    fingerprint     TEXT NOT NULL,          -- of the content, which tells a repeat where there is no id
    received_at     TEXT NOT NULL,          -- ISO 8601, in UTC
    reported_at     TEXT NOT NULL,          -- earlier, where it was kept or logged first
    via             TEXT NOT NULL CHECK (via IN ('tool', 'http', 'log')),
    user            TEXT,                   -- who is signed in; null except over HTTP
    server_slug     TEXT NOT NULL,
    what_i_needed   TEXT NOT NULL,
    what_i_tried    TEXT NOT NULL,
    gap_type        TEXT NOT NULL,
    suggestion      TEXT NOT NULL,
    user_goal       TEXT NOT NULL,
    resolution      TEXT NOT NULL,          -- empty where the agent did not say
    tools_available TEXT NOT NULL,          -- a JSON list
    agent_model     TEXT NOT NULL,
    session_id      TEXT NOT NULL,
    client_type     TEXT NOT NULL,
    extra           TEXT NOT NULL,          -- whatever fitted no field
    gap             INTEGER REFERENCES gaps, -- null until someone next looks
    reviewed        INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX gap_reports_by_content ON gap_reports (fingerprint, received_at);
CREATE INDEX gap_reports_by_gap ON gap_reports (gap);

-- Each server's latest heartbeat.
CREATE TABLE heartbeats (
    server_slug TEXT PRIMARY KEY,
    seen_at     TEXT NOT NULL,
    tool_count  INTEGER NOT NULL,
    tool_names  TEXT NOT NULL               -- a JSON list
) STRICT;
