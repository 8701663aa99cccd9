import assert from 'node:assert/strict';
import { rank } from '../../src/editor/panel/rank';
import { complete, mentionAt } from '../../src/webview/composer/mention';
import { fromPageSchema, toPageSchema } from '../../src/webview/messages';

describe("the panel's completion", () => {
  const at = (text) => mentionAt(text.replace('|', ''), text.indexOf('|'));

  it('takes a file after a space, and a command only at the start', () => {
    assert.deepEqual(at('see @src/a| now'), { trigger: '@', query: 'src/a', start: 4 });
    assert.deepEqual(at('/com|'), { trigger: '/', query: 'com', start: 0 });
    for (const text of ['me@example|', 'a /com|', '/etc/hosts|', '@done |']) assert.equal(at(text), undefined);
  });

  it('replaces the whole word, and quotes a path with spaces', () => {
    assert.deepEqual(complete('see @sr now', at('see @s|r now'), 'src/a.ts'), ['see @src/a.ts now', 14]);
    assert.deepEqual(complete('@a', at('@a|'), 'a b.txt'), ['@"a b.txt" ', 11]);
  });

  it('ranks by name, then by folder, then by scattered letters', () => {
    const files = ['a/u/t/h.ts', 'auth/index.ts', 'src/oauth.ts', 'src/deep/Auth.ts', 'src/auth.ts', 'other.ts'];
    assert.deepEqual(rank(files, 'auth'), files.slice(0, 5).reverse());
  });
});

describe("the panel's messages", () => {
  it('are refused when malformed', () => {
    for (const message of [
      null,
      { type: 'run' },
      { type: 'action', action: 'workbench.action.quit' },
      { type: 'open-file', path: 'a', line: -1 },
    ]) {
      assert.equal(fromPageSchema.safeParse(message).success, false);
    }
  });

  it('lose only the events that this version does not know', () => {
    const known = { type: 'text', id: 'a', text: 'kept' };
    const events = [{ type: 'future' }, known, { type: 'text', id: 'b', text: 5 }];
    assert.deepEqual(toPageSchema.parse({ type: 'events', events }).events, [known]);
  });
});
