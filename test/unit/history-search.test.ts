import assert from 'node:assert/strict';
import path from 'node:path';
import { responseOf } from '../../src/claude/record-facts';
import { skim } from '../../src/claude/skim';
import { asOnScreen } from '../../src/history/on-screen';
import { parseSearch, parseSince } from '../../src/history/search-terms';

describe("the editor's search", () => {
  const terms = (typed) =>
    parseSearch(typed, { HOME: '/home/ann' }, '/shop').terms.map(({ kind, text }) => `${kind} ${text}`);

  it('takes words, phrases, files and commands', () => {
    assert.deepEqual(terms(' tax “rate limit” FILE:./a.ts cmd:"npm test" file: b.ts https://a.b'), [
      'text tax',
      'text rate limit',
      `edit ${path.resolve('/shop/a.ts')}`,
      'command npm test',
      'edit b.ts',
      'text https://a.b',
    ]);
  });

  it('takes what is half typed', () => {
    assert.deepEqual(['"rate li', 'tax file:', 'cmd:"', '""'].map(terms), [['text rate li'], ['text tax'], [], []]);
  });
});

describe('a date to search since', () => {
  const now = new Date(2026, 2, 9, 15);

  it('is local, or a span', () => {
    const cases = [
      ['2026-03-01', new Date(2026, 2, 1)],
      ['2026-03-01 09:30', new Date(2026, 2, 1, 9, 30)],
      ['2026-03-01T09:30:00.000Z', new Date('2026-03-01T09:30Z')],
      [' Yesterday', new Date(2026, 2, 8)],
      ['3h', new Date(2026, 2, 9, 12)],
      ['2 weeks ago', new Date(now.getTime() - 14 * 86_400_000)],
    ];
    for (const [typed, time] of cases) assert.equal(parseSince(typed, now), time.getTime(), typed);
  });

  it('is refused where it is ambiguous or no day', () => {
    for (const typed of ['', '3/9/2026', '2026-02-31', '2026-03-01 25:00', '2m', '7'])
      assert.throws(() => parseSince(typed, now), { code: 'usage', message: /Write it as 2026-03-09/ }, typed);
  });
});

describe('Markdown as it reads on screen', () => {
  it('has no marks within a paragraph, and keeps what only looks like one', () => {
    assert.equal(asOnScreen('**a *b* c** ~~d~~ ***e*** `f*g*` [h](i) __j__'), 'a b c d e f*g* h j');
    assert.equal(asOnScreen('**a *b*** **c\nd** e\\_f [g](h_(i)) j'), 'a b c\nd e_f g j');
    for (const text of ['*a\n\nb*', 'snake_case_name', '2 * 3 * 4', '* item\n* item', 'a ` b', 'list[0] (x)'])
      assert.equal(asOnScreen(text), text);
  });
});

describe('an answer that is skimmed', () => {
  const usage = { input_tokens: 1, cache_creation_input_tokens: 2, cache_read_input_tokens: 3, output_tokens: 4 };
  const answer = ({ input = {}, model = 'claude', more = {} }) => ({
    parentUuid: null,
    isSidechain: false,
    message: {
      ...{ id: 'm1', type: 'message', role: 'assistant', model, content: [{ type: 'tool_use', input }] },
      ...{ stop_reason: null, stop_sequence: null, usage: { ...usage, ...more } },
    },
    ...{ type: 'assistant', uuid: 'u1', timestamp: '2026-03-09T10:00:00Z' },
  });
  function skimmed(line) {
    const bytes = Buffer.from(line);
    return skim({ bytes, length: bytes.length });
  }

  it('has the figures that parsing gives, however long it is', () => {
    for (const length of [0, 900, 5000]) {
      const record = answer({
        input: { text: JSON.stringify(answer({ more: { output_tokens: 99 } })) + 'é'.repeat(length) },
      });
      assert.deepEqual({ ...skimmed(JSON.stringify(record)).response, advice: [] }, responseOf(record));
    }
  });

  it('is left to the parser if it holds another answer, has advice, was made up or is torn', () => {
    const records = [
      answer({ input: answer({ more: { output_tokens: 99 } }) }),
      answer({ more: { iterations: [{ type: 'advisor_message' }] } }),
      answer({ model: '<synthetic>' }),
    ];
    for (const line of [...records.map((one) => JSON.stringify(one)), JSON.stringify(answer({})).slice(0, -1)])
      assert.equal(skimmed(line), undefined, line);
  });
});
