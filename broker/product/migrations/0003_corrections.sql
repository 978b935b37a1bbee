-- Corrections never change what grouping found. They are a log, laid over it after every import, rebuild
-- and undo. `placements` is what grouping found; `memberships`, which everything reads, is the result.
CREATE TABLE placements (
    item       INTEGER NOT NULL,
    theme      INTEGER NOT NULL REFERENCES themes (number) ON DELETE CASCADE,
    position   INTEGER NOT NULL,
    rank       INTEGER NOT NULL,
    centrality REAL NOT NULL,
    PRIMARY KEY (item, theme),
    UNIQUE (item, rank),
    FOREIGN KEY (item, position) REFERENCES passages (item, position) ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
CREATE INDEX placements_by_theme ON placements (theme);
INSERT INTO placements SELECT * FROM memberships;

-- These four columns follow from the log.
ALTER TABLE themes ADD COLUMN name TEXT;            -- the PM's, shown in place of the label
ALTER TABLE themes ADD COLUMN muted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE themes ADD COLUMN merged_into INTEGER;  -- a theme that is not itself merged
ALTER TABLE verdicts ADD COLUMN overruled TEXT;     -- the rules' own [severity, points, reasons], as JSON
CREATE INDEX verdicts_overruled ON verdicts (item) WHERE overruled IS NOT NULL;

-- One command, or one approved request: what an undo takes back.
CREATE TABLE corrections (
    number     INTEGER PRIMARY KEY,
    made_at    TEXT NOT NULL,  -- ISO 8601, in UTC
    made_by    TEXT NOT NULL,
    request_id TEXT UNIQUE,
    reason     TEXT,           -- the agent's
    undone_at  TEXT
) STRICT;

CREATE TABLE steps (
    number      INTEGER PRIMARY KEY,
    correction  INTEGER NOT NULL REFERENCES corrections (number),
    action      TEXT NOT NULL,
    themes      TEXT NOT NULL,  -- a JSON list of numbers; a merge is into the first
    label       TEXT,
    description TEXT,
    backlog_id  TEXT,           -- no reference: a link waits for an item that is taken out and comes back
    summary     TEXT NOT NULL   -- one sentence, for the log
) STRICT;

-- A step puts each of these items in its theme, or gives it a severity.
CREATE TABLE pins (
    number       INTEGER PRIMARY KEY,
    step         INTEGER NOT NULL REFERENCES steps (number),
    item_id      TEXT NOT NULL,  -- no reference: the pin waits for an item that is taken out and comes back
    how          TEXT NOT NULL CHECK (how IN ('named', 'gathered', 'followed')),
    item_mark    TEXT NOT NULL,  -- a hash of the item's text
    passage_mark TEXT,           -- and of the passage by which it is in the theme
    centrality   REAL NOT NULL,
    severity     TEXT CHECK (severity IN ('critical', 'high', 'medium', 'low')),
    item_left    INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX pins_by_item ON pins (item_id);
CREATE TRIGGER pins_notice_removal AFTER DELETE ON items BEGIN
    UPDATE pins SET item_left = 1 WHERE item_id = old.id;
END;

-- Written in the transaction that applies an approved change, so that none is applied twice.
CREATE TABLE change_outcomes (
    request_id TEXT PRIMARY KEY,
    outcome    TEXT NOT NULL  -- JSON: what the agent is told
) STRICT, WITHOUT ROWID;

-- A change names the store that it was proposed for, since theme-01 means another thing in a new one.
CREATE TABLE identity (token TEXT NOT NULL) STRICT;
INSERT INTO identity VALUES (hex(randomblob(16)));
