-- The search index of the product documents. A document that is deleted takes its passages with it.
CREATE TABLE document_passages (
    number   INTEGER PRIMARY KEY,
    document INTEGER NOT NULL REFERENCES documents (number) ON DELETE CASCADE,
    start    INTEGER NOT NULL,  -- in characters
    section  TEXT,              -- the headings above it
    text     TEXT NOT NULL      -- a substring of the document's text
) STRICT;
CREATE INDEX document_passages_by_document ON document_passages (document);

-- One row for each distinct wording of a sentence. All rows have the same embedder.
CREATE TABLE document_vectors (
    digest   BLOB NOT NULL UNIQUE,
    embedder TEXT NOT NULL,
    vector   BLOB NOT NULL  -- little-endian float16
) STRICT;

CREATE TABLE document_sentences (
    passage INTEGER NOT NULL REFERENCES document_passages (number) ON DELETE CASCADE,
    digest  BLOB NOT NULL REFERENCES document_vectors (digest),
    PRIMARY KEY (passage, digest)
) STRICT, WITHOUT ROWID;
CREATE INDEX document_sentences_by_digest ON document_sentences (digest);

-- The rowid is the passage's number.
CREATE VIRTUAL TABLE document_words USING fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2');
CREATE TRIGGER document_words_follow_passages AFTER DELETE ON document_passages BEGIN
    DELETE FROM document_words WHERE rowid = old.number;
END;

-- What log_feedback saves. A note is no item, so that an agent cannot write its own evidence.
CREATE TABLE notes (
    number     INTEGER PRIMARY KEY,
    call_key   TEXT NOT NULL UNIQUE,  -- so that a replayed call writes nothing
    feature_id TEXT NOT NULL,         -- no reference: a note outlives its feature's file
    feature    TEXT NOT NULL,         -- the title at the time
    sentiment  TEXT NOT NULL CHECK (sentiment IN ('positive', 'neutral', 'negative')),
    note       TEXT NOT NULL,
    author     TEXT NOT NULL,
    created_at TEXT NOT NULL          -- ISO 8601, in UTC
) STRICT;
