import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { recordEvents } from '../../src/claude/record-events';
import { readPageAfter, readPageBefore, readPages } from '../../src/claude/transcript-events';
import { eventList } from '../../src/conversation/event-schema';
import { EMPTY_CONVERSATION, prepend, reduce } from '../../src/conversation/reducer';
import { sharedFolder } from '../support/project';
import { useSandbox } from '../support/sandbox';

const user = (content, more = {}) => ({ type: 'user', message: { content }, ...more });
const said = (text, more = {}) => ({ type: 'assistant', message: { content: [{ type: 'text', text }] }, ...more });
const jsonl = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');
const texts = (events) => events.map(({ text }) => text);

async function readAllEvents(file) {
  const events = [];
  for await (const page of readPages(file)) events.push(...page.events);
  return events;
}

describe('a transcript as events', () => {
  const box = useSandbox();

  it('shows what people and the model did, and no bookkeeping', () => {
    const shown = (record) => recordEvents(record, 'id').map(({ type, kind, text }) => `${kind ?? type}: ${text}`);
    const cases = [
      [user('<command-name>/model</command-name><command-args>haiku</command-args>'), 'prompt: /model haiku'],
      [user('<bash-input>ls</bash-input>'), 'prompt: !ls'],
      [user('<local-command-stdout>\x1b[1mSet\x1b[22m</local-command-stdout>'), 'command: Set'],
      [user('[Request interrupted by user]'), 'interrupt: Interrupted'],
      [{ type: 'attachment', attachment: { type: 'queued_command', prompt: 'also this' } }, 'prompt: also this'],
      [said('API Error: 400', { isApiErrorMessage: true }), 'error: API Error: 400'],
      [
        { type: 'system', subtype: 'api_error', error: { status: 529 }, retryAttempt: 2, maxRetries: 10 },
        'retry: The API is overloaded. Retry 2 of 10.',
      ],
      [user('Caveat', { isMeta: true })],
      [{ type: 'api-request-blob', message: { role: 'user', content: 'copy' } }],
    ];
    for (const [record, ...expected] of cases) assert.deepEqual(shown(record), expected);
  });

  it("takes an agent's attachments off its prompt", () => {
    const [prompt] = recordEvents(user('Look\n\nAttached files:\n- /w/.inbox/1-a.png'), 'id');
    assert.deepEqual([prompt.text, prompt.attachments], ['Look', ['/w/.inbox/1-a.png']]);
  });

  it('leaves a line that is being written for the next page', async () => {
    const whole = jsonl(user('one'), said('twö'));
    const file = box.write('torn.jsonl', whole.slice(0, -10));
    const first = await readPageBefore(file);
    assert.deepEqual(await readPageAfter(file, first.end), {
      events: [],
      start: first.end,
      end: first.end,
      hasMore: false,
    });
    fs.writeFileSync(file, whole);
    assert.deepEqual(texts([...first.events, ...(await readPageAfter(file, first.end)).events]), ['one', 'twö']);
  });

  it('is the same with a BOM, CRLF, blank and broken lines, or no final newline', async () => {
    const [a, b] = [user('one'), said('two')].map((record) => JSON.stringify(record, null, 1).replaceAll('\n', ''));
    const file = box.write('odd.jsonl', `\ufeff${a}\r\n\r\n{"type":"user",\n${b}`);
    assert.deepEqual(texts(await readAllEvents(file)), ['one', 'two']);
    assert.deepEqual(texts((await readPageBefore(file)).events), ['one', 'two']);
  });

  it("shows a subagent's records only in its own file", async () => {
    const records = jsonl(said('sub', { isSidechain: true }));
    assert.deepEqual(await readAllEvents(box.write('parent.jsonl', records)), []);
    assert.deepEqual(texts(await readAllEvents(box.write('agent-1.jsonl', records))), ['sub']);
  });

  it('gives only well-formed events, whatever a record holds', () => {
    const any = fc.jsonValue({ maxDepth: 2 });
    const or = (...values) => fc.oneof(fc.constantFrom(...values), any);
    const block = fc.record({
      type: or('text', 'thinking', 'tool_use', 'tool_result'),
      text: any,
      id: any,
      tool_use_id: or('t'),
      input: any,
      content: any,
    });
    const record = fc.record({
      type: fc.constantFrom('user', 'assistant', 'system', 'attachment'),
      subtype: or('local_command', 'compact_boundary', 'api_error', 'turn_duration'),
      message: fc.oneof(
        any,
        fc.record({ content: fc.oneof(any, fc.array(block, { maxLength: 3 })), model: or('m'), usage: any }),
      ),
      ...Object.fromEntries(
        ['content', 'error', 'attachment', 'timestamp', 'durationMs', 'compactMetadata', 'toolUseResult'].map(
          (name) => [name, any],
        ),
      ),
    });
    fc.assert(
      fc.property(
        record,
        (value) => eventList.parse(recordEvents(value, 'id')).length === recordEvents(value, 'id').length,
      ),
      { seed: 8, numRuns: 500 },
    );
  });

  it('is the same in pages of any size as read whole, for public transcripts', async function () {
    const folder = sharedFolder('transcripts');
    if (!folder) this.skip();
    const names = fs.readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.jsonl'));
    assert.ok(names.length > 10);
    for (const file of names.map((name) => path.join(folder, name))) {
      const whole = await readAllEvents(file);
      let [paged, events] = [EMPTY_CONVERSATION, []];
      for (let page = { start: Infinity, hasMore: true }; page.hasMore;) {
        page = await readPageBefore(file, page.start, 3);
        [paged, events] = [prepend(paged, page.events), [...page.events, ...events]];
      }
      assert.deepEqual(events, whole, file);
      assert.deepEqual(paged.entries, reduce(EMPTY_CONVERSATION, whole).entries, file);
    }
  });
});
