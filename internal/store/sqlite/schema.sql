CREATE TABLE IF NOT EXISTS redrive_store (
  singleton   INTEGER PRIMARY KEY CHECK (singleton = 1),
  description BLOB NOT NULL
);

-- An id holds the shard above bit 40 and the sequence number below it.
CREATE TABLE IF NOT EXISTS heads (
  id         INTEGER PRIMARY KEY,
  created_at INTEGER NOT NULL,
  version    INTEGER NOT NULL,
  head       BLOB NOT NULL
);

CREATE TABLE IF NOT EXISTS bodies (
  id   INTEGER PRIMARY KEY,
  body BLOB NOT NULL
);

-- A cell has one bit for each of 64 consecutive sequence numbers that is in an index.
CREATE TABLE IF NOT EXISTS cells (
  shard INTEGER NOT NULL,
  term  BLOB NOT NULL,
  run   INTEGER NOT NULL,
  bits  INTEGER NOT NULL,
  PRIMARY KEY (shard, term, run)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS entries (
  shard INTEGER NOT NULL,
  name  TEXT NOT NULL,
  key   BLOB NOT NULL,
  value NOT NULL,
  PRIMARY KEY (shard, name, key)
) WITHOUT ROWID;
