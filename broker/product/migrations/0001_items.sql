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
