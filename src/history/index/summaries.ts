import type { IndexStore } from './store';

/**
 * Gives sessions their summaries. Older CLIs wrote a session's summary into whichever transcript of the project they
 * started next, so it belongs to the session that holds its leaf message, and the latest leaf wins.
 */
export function ensureSummaries(store: IndexStore): void {
  store.settle('summaries', () => {
    const summaries = store.all<{ slug: string; leaf: string; text: string }>(
      `SELECT slug, leaf, text FROM summaries CROSS JOIN files ON id = file
       ORDER BY path, summaries.rowid`,
    );
    const byLeaf = new Map(summaries.map(({ slug, leaf, text }) => [`${slug} ${leaf}`, text]));
    const slugs = JSON.stringify([...new Set(summaries.map(({ slug }) => slug))]);
    const lists = store.each<{ file: number; slug: string; uuids: string }>(
      `SELECT file, slug, uuids FROM files CROSS JOIN leaves ON id = file
       WHERE slug IN (SELECT value FROM json_each(?)) ORDER BY id, leaves.rowid`,
      slugs,
    );
    const byFile = new Map<number, string>();
    for (const { file, slug, uuids } of lists) {
      for (const uuid of uuids.split(' ')) {
        const text = byLeaf.get(`${slug} ${uuid}`);
        if (text) byFile.set(file, text);
      }
    }
    store.run('UPDATE files SET summary = NULL WHERE summary NOT NULL');
    for (const [file, text] of byFile) store.run('UPDATE files SET summary = ? WHERE id = ?', text, file);
  });
}
