-- Planning and studio data. Days are YYYY-MM-DD, lists are JSON arrays, and NULL means "not given".
-- No table refers to another: the files arrive in any order, and the tools report an unknown id.
CREATE TABLE backlog (
    id                   TEXT NOT NULL PRIMARY KEY,
    title                TEXT NOT NULL,
    description          TEXT,
    status               TEXT,  -- proposed, planned, in_progress, done, cancelled, or the file's own word
    priority             TEXT,
    effort_points        REAL,
    business_value_score REAL,  -- 1 to 10
    confidence_score     REAL,  -- 1 to 10
    requester            TEXT,
    requested_date       TEXT,
    last_updated         TEXT,
    tags                 TEXT NOT NULL DEFAULT '[]',
    dependencies         TEXT NOT NULL DEFAULT '[]',
    squad_assignment     TEXT,
    acceptance_criteria  TEXT NOT NULL DEFAULT '[]'
) STRICT;

CREATE TABLE roster (
    engineer_id           TEXT NOT NULL PRIMARY KEY,  -- the name, where the file has no id
    name                  TEXT,
    squad                 TEXT,
    skills                TEXT NOT NULL DEFAULT '[]',
    total_capacity_points REAL,
    allocation_percent    REAL,
    pto_days              REAL,
    carry_over_points     REAL,
    carry_over_items      TEXT NOT NULL DEFAULT '[]'  -- their ids, where the file gives them
) STRICT;

-- item_id depends on target_id.
CREATE TABLE dependencies (
    item_id       TEXT NOT NULL,
    target_id     TEXT NOT NULL,
    type          TEXT NOT NULL DEFAULT 'blocks' CHECK (type IN ('blocks', 'soft', 'external')),
    external_team TEXT,
    external_eta  TEXT,  -- a day, or the file's own word, such as TBD
    PRIMARY KEY (item_id, target_id)
) STRICT;

CREATE TABLE sprints (
    sprint_id        TEXT NOT NULL PRIMARY KEY,
    sprint_number    INTEGER,
    start_date       TEXT,
    end_date         TEXT,
    planned_points   REAL,
    completed_points REAL,
    velocity         REAL
) STRICT;

CREATE TABLE features (
    id             TEXT NOT NULL PRIMARY KEY,
    title          TEXT NOT NULL,
    stage          TEXT,  -- idea, discovery, design, build, beta, ga, or the file's own word
    priority       TEXT,
    rice_score     REAL,
    effort_weeks   REAL,
    owner          TEXT,
    target_release TEXT
) STRICT;

CREATE TABLE experiments (
    id         TEXT NOT NULL PRIMARY KEY,
    feature_id TEXT,
    hypothesis TEXT,
    metric     TEXT,
    control    ANY,  -- a figure, or words that describe the arm
    variant    ANY,
    lift_pct   REAL,
    status     TEXT
) STRICT;

CREATE TABLE metrics (
    feature_id     TEXT NOT NULL,
    week           ANY NOT NULL,  -- a number, a day, or a label such as 2026-W07
    adoption       REAL,
    retention      REAL,
    adoption_unit  TEXT,  -- percent, where the file says so
    retention_unit TEXT,
    PRIMARY KEY (feature_id, week)
) STRICT;

CREATE TABLE accounts (
    customer_id   TEXT,
    domain        TEXT,  -- lower case, with no scheme, "www." or path
    name          TEXT,
    segment       TEXT,
    status        TEXT,  -- active, churned, trial, or the file's own word
    arr           REAL,
    other_domains TEXT NOT NULL DEFAULT '[]',
    CHECK (customer_id IS NOT NULL OR domain IS NOT NULL)
) STRICT;
CREATE UNIQUE INDEX accounts_by_key ON accounts (coalesce(customer_id, domain));
CREATE INDEX accounts_by_domain ON accounts (domain);

-- Whole Markdown and text files. An update keeps the number, and a number is never used again.
CREATE TABLE documents (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id     TEXT NOT NULL UNIQUE,
    title  TEXT NOT NULL,
    kind   TEXT NOT NULL,  -- interview, prd, competitor and the like; otherwise document
    text   TEXT NOT NULL
) STRICT;

-- What each file said of each row above. A row is its supplies laid over one another, the latest on top,
-- so that taking a file out brings back what the others said.
CREATE TABLE supplies (
    number INTEGER PRIMARY KEY,
    kind   TEXT NOT NULL,  -- the table's name
    key    TEXT NOT NULL,
    path   TEXT NOT NULL,  -- absolute
    sheet  TEXT NOT NULL,
    place  INTEGER NOT NULL,
    fields TEXT NOT NULL,  -- a JSON object of those for which the file has a column
    UNIQUE (kind, key, path, sheet)
) STRICT;
