/** Records are kept for each bot apart, since one bot can neither see another's channels nor edit its messages. */
export const BRIDGE_TABLES = `
CREATE TABLE bridge_records (
  bot_id TEXT NOT NULL,
  kind TEXT NOT NULL,
  key TEXT NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (bot_id, kind, key)
) WITHOUT ROWID;
CREATE TABLE bridge_logins (at INTEGER NOT NULL);
`;
