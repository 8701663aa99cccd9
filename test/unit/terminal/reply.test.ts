import assert from 'node:assert/strict';
import fc from 'fast-check';
import { readPromptBox } from '../../../src/claude/prompt-box';
import { holdsReply, piecesOf, replyText, textToType } from '../../../src/runner/terminal/reply-text';
import { jobIn } from '../../../src/sessions/foreground';

describe("a reply's text", () => {
  it('keeps lines, other scripts and emoji, and loses control characters', () => {
    assert.equal(replyText(' a\r\nb\x1b[201~\x03\u200b 日本語 👩‍💻\n', 'cli'), 'a\nb 日本語 👩‍💻');
  });

  it('can never end the paste or press a key', () => {
    const pieces = fc.constantFrom('\x1b', '[201~', '\x9b', '\r', '\x04', '\x7f', '\x1b]0;', '\x07', '\u200b', 'a');
    const holdsNoKey = (parts) => assert.doesNotMatch(replyText(`x${parts.join('')}`, 'cli'), /(?![\n\t])\p{Cc}/u);
    fc.assert(fc.property(fc.array(pieces), holdsNoKey), { seed: 7 });
  });

  it('is refused when empty or too long', () => {
    assert.throws(() => replyText(' \x1b[0m\u200d\n', 'cli'), { code: 'reply-empty' });
    assert.throws(() => replyText('x'.repeat(3_000_000), 'cli'), /limit of 2 MB/);
  });

  it('may be a command only from this machine', () => {
    for (const text of [
      '!ls',
      '/clear',
      ' \n!ls',
      '\u200d !ls',
      '\x1b[0m/exit',
      '\ufe0f!ls',
      'exit',
      'Quit ',
      ':wq!',
    ]) {
      assert.throws(() => replyText(text, 'discord'), { code: 'reply-is-command' }, JSON.stringify(text));
      assert.ok(replyText(text, 'editor'));
    }
    assert.equal(replyText('exit the loop early!\n/etc is fine', 'discord'), 'exit the loop early!\n/etc is fine');
  });

  it('attaches no file from Discord', () => {
    assert.equal(
      textToType('@a.txt and @"b c" 。@d, ada@example.invalid\n~/shot.PNG', 'discord'),
      '\\@a.txt and \\@"b c" 。\\@d, ada@example.invalid\n`~/shot.PNG`',
    );
    assert.equal(textToType('@a.txt shot.png', 'cli'), '@a.txt shot.png');
  });

  it('is pasted in small pieces that add up to it and cut no word', () => {
    const parts = fc.constantFrom('\n', ' ', 'word', '👩', 'long '.repeat(90));
    const isCutWell = (list) => {
      const pieces = piecesOf(list.join(''));
      assert.equal(pieces.join(''), `${list.join('')} `);
      for (const piece of pieces) assert.match(piece, /^.{0,700}\s$/);
    };
    fc.assert(fc.property(fc.array(parts), isCutWell), { seed: 7 });
  });

  it('is known again in the form that Claude Code records', () => {
    assert.ok(holdsReply('a    b\nc', 'a\tb\nc\u200d'));
    assert.ok(!holdsReply('a b', 'a b c'));
  });
});

describe("Claude Code's prompt on a screen", () => {
  const RULE = `\x1b[38;5;244m${'─'.repeat(40)}`;
  const CURSOR = '\x1b[7m \x1b[0m\x1b[39m\x1b[49m';
  const box = (...rows) => ['❯ an earlier prompt', '● ok', RULE, ...rows, RULE, '  ? for shortcuts', ''].join('\n');
  const SCREENS = {
    'nothing typed': [box(`\x1b[39m❯\u00a0${CURSOR}`), 'empty'],
    'a name in the rule': [box('❯ ').replace('─\n', '─ my session ─\n'), 'empty'],
    'a name in place of the rule': [box('❯ ').replace(RULE, ` ${'long name '.repeat(6)}… ─`), 'empty'],
    'a draft that ends as a rule does': [box('❯ a', '  b ─', '  ❯ '), 'draft'],
    'a suggestion': [box('❯ \x1b[7mr\x1b[0;2mun the tests\x1b[0m'), 'empty'],
    'a suggestion with no cursor': [box('❯ \x1b[2mrun the tests\x1b[22m'), 'empty'],
    'a draft': [box(`❯ half${CURSOR}`), 'draft'],
    'a draft with the cursor at its start': [box('❯ \x1b[7mh\x1b[0malf'), 'draft'],
    'one letter under the cursor': [box('❯ \x1b[7mh\x1b[0m'), 'draft'],
    'a draft in a colour with a 2 in it': [box('❯ \x1b[38;2;2;2;2m/model\x1b[39m'), 'draft'],
    'a draft on its second line': [box('❯ ', '  half'), 'draft'],
    'a draft that holds a rule': [box('❯ a', `  ${'─'.repeat(20)}`, '  ❯ '), 'draft'],
    'shell mode': [box(`! ${CURSOR}`), 'draft'],
    "a subagent's prompt": [box('❯ \x1b[2mMessage @reviewer…\x1b[0m'), undefined],
    'the list of background sessions': [`\x1b[2m${box('\x1b[0m❯ ')}`, undefined],
    'a draft that has scrolled': [box('  and so on').replace('───', '─── ↑ 7 more '), 'draft'],
    'a menu below the prompt': [`${box('❯ ')}  ❯ 1. Yes`, undefined],
    'a search below the prompt': [box('❯ ').replace('? for shortcuts', 'search prompts:'), undefined],
    'a dialog': [[RULE, ' Do you want to proceed?', ' ❯ 1. Yes'].join('\n'), undefined],
    "a shell's prompt": ['❯ ', undefined],
  };
  for (const [name, [screen, expected]] of Object.entries(SCREENS)) {
    it(`is ${expected ?? 'not there'} with ${name}`, () => assert.equal(readPromptBox(screen), expected));
  }

  it('is read from any screen without failing', () => {
    const pieces = fc.constantFrom(RULE, '\n', '❯ ', '\x1b', '\x1b[', '\x1b[2m', '\x1b]8;;', '\ud83d', 'a');
    const reads = (parts) => [undefined, 'empty', 'draft'].includes(readPromptBox(parts.join('')));
    fc.assert(fc.property(fc.array(pieces, { maxLength: 30 }), reads), { seed: 7 });
  });
});

describe("a process's place on its terminal, from the ps of macOS", () => {
  const LISTING = `
  10     1 ttys001  S+   claude
  20     1 ttys002  T    claude
  30     1 ttys003  S+   claude
  31    30 ttys003  S+   vim /tmp/claude-prompt-1.md
  40     1 ??       S    claude -p`;
  it('is in front only while it runs there and edits no prompt', () => {
    const inFront = [10, 20, 30, 40, 50]
      .map((pid) => jobIn(LISTING, pid))
      .map((job) => job && job.hasKeyboard && !job.isStopped);
    assert.deepEqual(inFront, [true, false, false, undefined, undefined]);
  });
});
