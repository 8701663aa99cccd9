/** Raise it with every change to the tables or to what goes into them. An index of another format is built anew. */
export const FORMAT = 2;

export const SCHEMA = `
  CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,
    config_dir TEXT NOT NULL,
    folder TEXT NOT NULL,
    created_ms REAL NOT NULL,

    -- The bookmark: see slice.ts.
    stamp TEXT,
    size INTEGER NOT NULL,
    offset INTEGER NOT NULL,
    fingerprint REAL NOT NULL,
    facts TEXT NOT NULL,

    -- For a subagent's file, the parent's.
    session_id TEXT AS (facts ->> 'sessionId') STORED,
    cwd TEXT AS (facts ->> 'cwd') STORED,
    -- Null unless the file is a session with a conversation.
    modified_ms REAL AS (facts ->> 'modifiedMs') STORED,
    -- A title other than the session's own first words.
    given_title TEXT AS (coalesce(facts ->> 'customTitle', facts ->> 'generatedTitle', summary)) STORED,
    summary TEXT,
    -- The PastSession as JSON. Putting it together for each query would take longer than all else in a listing.
    session TEXT AS (json_object(
      'sessionId', session_id, 'title', coalesce(given_title, facts ->> 'firstPrompt', facts ->> 'firstCommand'),
      'cwd', cwd, 'branch', facts ->> 'branch',
      'modified', strftime('%Y-%m-%dT%H:%M:%fZ', modified_ms / 1000, 'unixepoch'),
      'configDir', config_dir, 'transcript', path)) STORED,
    cost_usd REAL AS (facts ->> 'costUsd') STORED,
    -- Null unless it was ever rewound.
    cuts TEXT AS (facts ->> 'cuts') STORED
  );
  CREATE INDEX files_by_folder ON files (folder, summary);
  CREATE INDEX files_by_time ON files (modified_ms DESC, path);
  CREATE INDEX files_by_session ON files (session_id, modified_ms, config_dir);

  -- Each slice of a file adds a row to the next three tables. They are apart so that a query reads only its own.
  CREATE TABLE texts (
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    -- The start and length of each passage's record, as JSON.
    places TEXT NOT NULL,
    -- Folded passages in UTF-8, one a line.
    text BLOB NOT NULL
  );
  CREATE INDEX texts_by_file ON texts (file);

  CREATE TABLE responses (file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE, packed BLOB NOT NULL);
  CREATE INDEX responses_by_file ON responses (file);

  CREATE TABLE leaves (file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE, uuids TEXT NOT NULL);
  CREATE INDEX leaves_by_file ON leaves (file);

  CREATE TABLE summaries (file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE, leaf TEXT NOT NULL, text TEXT NOT NULL);
  CREATE INDEX summaries_by_file ON summaries (file);

  -- The tokens that count for each file, as JSON: see tally.ts.
  CREATE TABLE tallies (file INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE, tally TEXT NOT NULL);

  -- The config folders for which every tally is current. Any change to a file empties it.
  CREATE TABLE tallied (config_dirs TEXT NOT NULL);

  PRAGMA user_version = ${FORMAT};
`;
