import path from 'node:path';
import { HistoryIndex } from '../../../src/history/history-index';
import { useSandbox } from '../../support/sandbox';
import { record, stageTranscript } from '../../support/staged-session';

/** A new sandbox for each test, with ways to write past sessions and to ask its index as a new process would. */
export function useHistory() {
  const box = useSandbox({ each: true });
  function ask(question, onProgress = undefined) {
    const index = new HistoryIndex({ env: box.env, configDirs: [box.configDir] }, onProgress);
    try {
      return question(index);
    } finally {
      index.close();
    }
  }
  const write = (records, { cwd = 'shop', ...options } = {}) =>
    stageTranscript(box, path.resolve(box.home, cwd), records, options);
  return {
    ...{ box, ask, write },
    sessions: () => ask((index) => index.sessions()),
    titles: () => ask((index) => index.sessions().map(({ title }) => title)),
    found: (text) => ask((index) => index.search([{ kind: 'text', text }]).map(({ snippet }) => snippet)),
    totals: () => ask((index) => index.usage('day').totals),
  };
}

/** An answer with this message id and these token counts. */
export function spent(id, input_tokens, output_tokens, { model = 'claude-test', ...fields } = {}) {
  const { message, ...answer } = record.answer('Done', { id, ...fields });
  return { ...answer, message: { ...message, model, usage: { input_tokens, output_tokens } } };
}

export const tokens = (input, output) => ({ input, output, cacheCreation: 0, cacheRead: 0 });
