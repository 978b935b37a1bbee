-- One row, from the first import on.
CREATE TABLE theming (
    only_row   INTEGER PRIMARY KEY CHECK (only_row = 1),
    embedder   TEXT NOT NULL,     -- what made the vectors: accurate or fast
    last_theme INTEGER NOT NULL,  -- the highest theme number ever given, so that none is given twice
    stamp      TEXT NOT NULL      -- new with every import; a cache of vectors is good while it lasts
) STRICT;

CREATE TABLE themes (
    number     INTEGER PRIMARY KEY,
    id         TEXT NOT NULL UNIQUE,  -- theme-01
    label      TEXT NOT NULL,
    label_item TEXT NOT NULL,         -- the id of the item whose words the label is
    kind       TEXT NOT NULL CHECK (kind IN ('problem', 'strength')),
    keywords   TEXT NOT NULL          -- a JSON array, the most telling first
) STRICT;

-- One row for each distinct wording, however many passages have it.
CREATE TABLE vectors (
    digest BLOB NOT NULL UNIQUE,
    vector BLOB NOT NULL  -- little-endian float16
) STRICT;

CREATE TABLE passages (
    item     INTEGER NOT NULL REFERENCES items (number) ON DELETE CASCADE,
    position INTEGER NOT NULL,
    text     TEXT NOT NULL,                    -- a substring of the item's text
    tone     TEXT NOT NULL CHECK (tone IN ('complaint', 'neutral', 'praise')),
    digest   BLOB REFERENCES vectors (digest), -- null for filler, which is set aside
    theme    INTEGER REFERENCES themes (number) ON DELETE SET NULL,
    symptom  TEXT,                             -- the gravest fault that it reports, such as 'a crash'
    shelved  BLOB,                             -- the digest of filler that has a vector all the same
    PRIMARY KEY (item, position)
) STRICT, WITHOUT ROWID;
CREATE INDEX passages_by_digest ON passages (digest);
CREATE INDEX passages_by_theme ON passages (theme);

-- An item counts once in a theme, through the passage of it that fits best.
CREATE TABLE memberships (
    item       INTEGER NOT NULL,
    theme      INTEGER NOT NULL REFERENCES themes (number) ON DELETE CASCADE,
    position   INTEGER NOT NULL,
    rank       INTEGER NOT NULL,  -- among the item's themes; 0 is its main theme
    centrality REAL NOT NULL,     -- the passage's cosine to the theme's centre
    PRIMARY KEY (item, theme),
    UNIQUE (item, rank),
    FOREIGN KEY (item, position) REFERENCES passages (item, position) ON DELETE CASCADE
) STRICT, WITHOUT ROWID;
CREATE INDEX memberships_by_theme ON memberships (theme, centrality DESC);

-- What the severity rules made of each item.
CREATE TABLE verdicts (
    item     INTEGER PRIMARY KEY REFERENCES items (number) ON DELETE CASCADE,
    severity TEXT NOT NULL CHECK (severity IN ('critical', 'high', 'medium', 'low')),
    points   INTEGER NOT NULL,  -- orders the items, the worst highest
    kind     TEXT NOT NULL,
    reasons  TEXT NOT NULL      -- a JSON array
) STRICT;
CREATE INDEX verdicts_by_points ON verdicts (points DESC);

-- The rowid is the item's number. The text is the item's, with unspaced scripts set apart by character.
CREATE VIRTUAL TABLE item_words USING fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2');
CREATE TRIGGER item_words_follow_items AFTER DELETE ON items BEGIN
    DELETE FROM item_words WHERE rowid = old.number;
END;
