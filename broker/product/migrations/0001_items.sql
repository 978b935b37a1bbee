-- One row for each piece of customer feedback.
CREATE TABLE items (
    number           INTEGER PRIMARY KEY,  -- a stable rowid, for indexes that need one
    id               TEXT NOT NULL UNIQUE,
    text             TEXT NOT NULL,
    date             TEXT,                 -- YYYY-MM-DD
    rating           REAL,
    rating_scale     INTEGER,              -- the best score: 5 for stars, 10 for NPS
    source           TEXT,
    customer_id      TEXT,
    customer_name    TEXT,
    customer_segment TEXT,
    customer_status  TEXT,
    revenue          REAL,
    extra            TEXT NOT NULL DEFAULT '{}'  -- the file's other columns, as a JSON object
) STRICT;

-- The files that items came from. A path that later holds other columns gets a second row.
CREATE TABLE files (
    number  INTEGER PRIMARY KEY,
    path    TEXT NOT NULL,  -- absolute
    sheet   TEXT NOT NULL,  -- empty but in a workbook
    columns TEXT NOT NULL,  -- a sorted JSON list of names
    UNIQUE (path, sheet, columns)
) STRICT;

-- Which files held an item. Overlapping exports give one item several origins.
CREATE TABLE origins (
    file    INTEGER NOT NULL REFERENCES files (number) ON DELETE CASCADE,
    item_id TEXT NOT NULL REFERENCES items (id) ON DELETE CASCADE,
    own_id  TEXT,           -- the id that the file gave it
    digest  TEXT NOT NULL,  -- of the row's cells, whatever they were mapped to
    place   INTEGER NOT NULL,  -- the row's line, which shows whether a file has lost its end
    PRIMARY KEY (file, item_id)
) STRICT, WITHOUT ROWID;

CREATE INDEX origins_by_item ON origins (item_id);

-- The files and folders that the store mirrors.
CREATE TABLE watches (
    path       BLOB PRIMARY KEY,  -- absolute, in the file system's own bytes
    columns    TEXT NOT NULL,     -- --map, as a JSON list of [field, column]
    date_order TEXT CHECK (date_order IN ('day-first', 'month-first')),
    kind       TEXT,              -- --as
    stamp      TEXT NOT NULL,     -- of the path's sizes and times when it was last read
    problem    TEXT               -- why the store does not match what was read then
) STRICT;
