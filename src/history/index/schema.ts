/** Raise it with every change to the tables or to what goes into them. An index of another format is built anew. */
export const FORMAT = 3;

export const SCHEMA = `
  -- What the overview pass fills.
  CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path TEXT NOT NULL UNIQUE,
    -- Empty for a kept conversation of no known account, which every reader sees.
    config_dir TEXT NOT NULL,
    -- The name of its folder under projects/.
    slug TEXT NOT NULL,
    created_ms REAL NOT NULL,
    -- The bookmark: see overview.ts.
    stamp TEXT,
    size INTEGER NOT NULL,
    offset INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    -- For a subagent's file, the parent's.
    session_id TEXT,
    cwd TEXT,
    project TEXT,
    -- Null unless the file is a session with a conversation.
    modified_ms REAL,
    -- The name that the user or Claude Code gave it.
    name TEXT,
    summary TEXT,
    -- JSON, or null unless it was ever rewound.
    cuts TEXT,
    -- JSON: what a row shows of it. A listing passes it on unparsed.
    shown TEXT NOT NULL,
    -- JSON: see digest.ts.
    facts TEXT NOT NULL
  );
  CREATE INDEX files_by_time ON files (modified_ms DESC, path);
  CREATE INDEX files_by_session ON files (session_id, modified_ms, config_dir);

  -- The tokens of each slice of a file, as JSON: all of them, and those that count if other slices repeat some.
  CREATE TABLE sums (
    slice INTEGER PRIMARY KEY,
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    own TEXT NOT NULL,
    counted TEXT
  );
  CREATE INDEX sums_by_file ON sums (file);
  -- The answers behind them, which only the tally reads: the keys of all, and the rest where keys are shared.
  CREATE TABLE responses (
    slice INTEGER PRIMARY KEY REFERENCES sums ON DELETE CASCADE,
    keys TEXT NOT NULL,
    responses TEXT NOT NULL
  );

  CREATE TABLE leaves (file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE, uuids TEXT NOT NULL);
  CREATE INDEX leaves_by_file ON leaves (file);
  CREATE TABLE summaries (file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE, leaf TEXT NOT NULL, text TEXT NOT NULL);
  CREATE INDEX summaries_by_file ON summaries (file);

  -- Which of the steps that look at all files are current, and for which scope. Any change to a file empties it.
  CREATE TABLE settled (step TEXT PRIMARY KEY, scope TEXT NOT NULL);

  -- What the contents pass fills, which only a search needs.
  CREATE TABLE contents (
    file INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE,
    offset INTEGER NOT NULL,
    -- JSON: see contents.ts.
    edits TEXT NOT NULL
  );
  CREATE TABLE passages (
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    kind TEXT NOT NULL,
    -- Folded passages in UTF-8, one a line.
    text BLOB NOT NULL,
    -- The start and length of each passage's record, as JSON.
    places TEXT NOT NULL
  );
  CREATE INDEX passages_by_file ON passages (file, kind);

  PRAGMA user_version = ${FORMAT};
`;
