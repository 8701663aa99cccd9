import assert from 'node:assert/strict';
import fc from 'fast-check';
import { endOf, fits, startOf } from '../../src/editor/needs-you/excerpt';
import { waitsOf } from '../../src/editor/needs-you/waits';
import { EMPTY_LIST, nextList } from '../../src/webview/needs-you/list-state';
import { asking, BLOCKED, cardsOf, rowOf } from '../support/cards';

const titles = (cards) => cards.map(({ owner }) => owner.title);
const SEEDED = { seed: 14, numRuns: 300 };

describe('the cards of Needs You', () => {
  it('are one for each blocked or unread session or agent, the longest wait first', () => {
    const cards = cardsOf([
      asking('new', 1),
      rowOf('old answer', 30, { state: 'idle', reason: null }),
      rowOf('failed', 5, { ...BLOCKED, reason: 'error', origin: 'agent', agent: 'scout', pid: null }),
      rowOf('read', 40, { unread: false }),
      rowOf('snoozed', 41, { ...BLOCKED, snoozed: true }),
      rowOf('headless', 42, { ...BLOCKED, origin: 'headless' }),
      rowOf('picker', 43, { reason: 'dialog', unread: false }),
    ]);
    assert.deepEqual(
      cards.map(({ owner, age, status }) => [owner.title, owner.place, age, status]),
      [
        ['old answer', 'shop · main', '30m', 'finished'],
        ['scout', 'agent · shop · main', '5m', 'stopped on an error'],
        ['new', 'shop · main', '1m', 'needs permission'],
      ],
    );
  });

  it("show a session's first ask, also before its row says so, or with no row", () => {
    const [first, second, stray] = [asking('twice', 3), asking('twice', 2), asking('other account', 1)];
    const working = { ...first.session, state: 'working', reason: null, blocked: false };
    const waits = waitsOf([working], [first.ask, second.ask, stray.ask]);
    assert.deepEqual(
      waits.map(({ id, moreAsks }) => [id, moreAsks]),
      [
        [first.ask.id, 1],
        [stray.ask.id, 0],
      ],
    );
    assert.deepEqual(waitsOf([{ ...first.session, snoozed: true }], [first.ask]), []);
  });

  const LONG = {
    command: ['Bash', { command: `echo ${'x'.repeat(600)}; rm -rf ~` }],
    'command of many lines': ['Bash', { command: `true${'\n'.repeat(20)}rm -rf ~` }],
    'command of invisible characters': ['Bash', { command: `${'\u200b'.repeat(100)}rm -rf ~` }],
    'field beside a command': ['Bash', { command: 'ls', description: `${'word '.repeat(200)}rm -rf ~` }],
    file: ['Write', { file_path: '/shop/a.sh', content: `${'true\n'.repeat(30)}rm -rf ~` }],
    plan: ['ExitPlanMode', { plan: `# Tidy up\n${'- a step\n'.repeat(30)}rm -rf ~` }],
    'input of a server': ['mcp__files__run', { script: `${'x'.repeat(2_000_000)}rm -rf ~` }],
  };
  for (const [name, [tool, input]] of Object.entries(LONG)) {
    it(`hold only the start of a long ${name}, and no ask to allow`, () => {
      const [card] = cardsOf([asking('long', 1, tool, input)]);
      assert.deepEqual([card.ask, card.excerpt.cut, card.actions], [undefined, 'end', ['deny', 'open', 'snooze']]);
      assert.ok(card.excerpt.text.length > 0 && JSON.stringify(card).length < 1000);
    });
  }

  it('say what a session without its ask needs, by the state of the hook', () => {
    const blocked = (reason) => rowOf('bare', 1, { ...BLOCKED, reason, openTool: 'Bash: make' });
    const offered = (reason, hook) => cardsOf([blocked(reason)], { hook })[0];
    assert.deepEqual(offered('permission', { missing: 'entry' }).actions, ['install-hook', 'go-to', 'open', 'snooze']);
    assert.equal(offered('permission', { missing: 'entry' }).excerpt.text, 'Bash: make');
    assert.equal(offered('form', { missing: null, update: 'Update it.' }).actions[0], 'update-hook');
    assert.deepEqual([offered('form', {}).excerpt, /a form/.test(offered('form', {}).note)], [undefined, true]);
    assert.equal(offered('dialog', { missing: 'entry' }).actions[0], 'go-to');
    const banned = offered('permission', { missing: 'hooks-enabled', message: 'A policy.', fix: null });
    assert.deepEqual([banned.note, banned.actions[0]], ['A policy.', 'go-to']);
  });

  it('have a reply box only where a reply can arrive', () => {
    const rows = [
      rowOf('a', 3),
      rowOf('b', 2, { reason: 'suspended' }),
      rowOf('c', 1, { ...BLOCKED, reason: 'dialog' }),
    ];
    assert.deepEqual(titles(cardsOf(rows).filter(({ replyId }) => replyId)), ['a']);
  });
});

describe("a card's part of a text", () => {
  it('is the end of an answer, from a word on, and stays code or a table where it was one', () => {
    assert.equal(endOf('Short.', 7), 'Short.');
    assert.match(endOf(`${'All is well. '.repeat(100)}Shall I merge?`, 3), /^…(All|is|well\.) .{60,}Shall I merge\?$/);
    assert.equal(endOf('Look:\n```js\na\nb\nc\n```\nGood?', 3), '```js\nc\n```\nGood?');
    assert.equal(endOf('See:\n\n| n |\n|---|\n| 1 |\n| 2 |\n| 3 |', 2), '| n |\n|---|\n| 2 |\n| 3 |');
  });

  it('is never much longer than its room, and never half a character', () => {
    const pieces = fc.array(fc.constantFrom('\n', ' ', 'word', '😀', 'x'.repeat(40)), { maxLength: 300, size: 'max' });
    const holds = (parts) => {
      const text = parts.join('');
      const [start, end] = [startOf(text, 7), endOf(text, 7)];
      assert.ok(fits(start, 7) && fits(end.trimEnd(), 8) && start.isWellFormed() && end.isWellFormed());
      assert.ok(text.startsWith(start.replace(/…$/, '')) && text.trimEnd().endsWith(end.trimEnd().replace(/^…/, '')));
    };
    fc.assert(fc.property(pieces, holds), SEEDED);
  });
});

describe('the list of cards', () => {
  it('changes nothing at or above a held card, loses no card, and is the latest once none is held', () => {
    const id = fc.constantFrom(...'abcdef');
    const cards = fc.uniqueArray(fc.record({ id, age: fc.nat(3) }), { selector: (card) => card.id });
    const event = fc.oneof(
      cards.map((cards) => ({ type: 'cards', cards })),
      fc
        .record({ pointer: fc.option(id, { nil: undefined }), focus: fc.option(id, { nil: undefined }) })
        .map((holds) => ({ type: 'hold', holds })),
    );
    const holds = (events) => {
      let state = EMPTY_LIST;
      for (const each of events) {
        const before = state.shown.map(({ card }) => card);
        state = nextList(state, each);
        const after = state.shown.map(({ card }) => card);
        const held = before.findLastIndex(({ id }) => Object.values(state.holds).includes(id)) + 1;
        assert.deepEqual(after.slice(0, held), before.slice(0, held));
        const waiting = state.shown.flatMap(({ card, isOver }) => (isOver ? [] : card.id));
        assert.deepEqual(waiting.sort(), (state.latest ?? []).map(({ id }) => id).sort());
        if (held === 0) assert.deepEqual(after, state.latest ?? []);
      }
    };
    fc.assert(fc.property(fc.array(event, { maxLength: 30 }), holds), SEEDED);
  });
});
