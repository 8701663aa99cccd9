import type { IndexStore } from './store';

/**
 * Gives the sessions of a project folder their summaries. Older CLIs wrote a session's summary into whichever
 * transcript they started next, so it belongs to the session that holds its leaf message, and the latest leaf wins.
 */
export function assignSummaries(store: IndexStore, folder: string): void {
  const summaries = store.all<{ leaf: string; text: string }>(
    'SELECT leaf, text FROM summaries CROSS JOIN files ON files.id = file WHERE folder = ? ORDER BY path, summaries.rowid',
    folder,
  );
  store.run('UPDATE files SET summary = NULL WHERE folder = ? AND summary NOT NULL', folder);
  if (summaries.length === 0) return;
  const byLeaf = new Map(summaries.map(({ leaf, text }) => [leaf, text]));
  for (const { id } of store.all<{ id: number }>('SELECT id FROM files WHERE folder = ?', folder)) {
    const lists = store.all<{ uuids: string }>('SELECT uuids FROM leaves WHERE file = ? ORDER BY rowid', id);
    const leaf = lists.flatMap(({ uuids }) => uuids.split(' ')).findLast((uuid) => byLeaf.has(uuid));
    if (leaf) store.run('UPDATE files SET summary = ? WHERE id = ?', byLeaf.get(leaf) ?? null, id);
  }
}
