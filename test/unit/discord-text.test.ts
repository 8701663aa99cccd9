import assert from 'node:assert/strict';
import fc from 'fast-check';
import { withDetail } from '../../src/claude/with-detail';
import { askPost } from '../../src/discord/attention/ask-post';
import { markdownPosts } from '../../src/discord/post';
import { discordMarkdown, literal } from '../../src/discord/text/markdown';
import { splitMessage } from '../../src/discord/text/split';
import { checkComponents } from '../support/discord/rules';

const fences = (text) => text.match(/```/g)?.length ?? 0;
/** What a reader gets from a text: all but white space and the lines of fences. */
const substance = (text) => text.replace(/^```.*$/gm, '').replace(/\s+/g, '');

const markdown = fc
  .array(
    fc.oneof(
      fc.constantFrom(
        '\n',
        '\n\n',
        ' ',
        '. ',
        '```',
        '\n```\n',
        '\n```ts\n',
        '\n````md\n',
        '\n~~~\n',
        '\n  ```\n',
        '`',
      ),
      fc.constantFrom('| a | b |\n|---|---|\n', '| 1 | 2 |\n', 'https://example.com/a_b', '@everyone', '<@1>', '#### '),
      fc.string({ unit: 'binary', maxLength: 30 }),
      fc
        .tuple(fc.constantFrom('x', 'word ', '😀', '漢', ' ', '\n', 'line\n'), fc.nat(300))
        .map(([s, n]) => s.repeat(n)),
    ),
    { maxLength: 40, size: 'max' },
  )
  .map((parts) => parts.join(''));

describe('splitting a text for Discord', () => {
  it('gives no piece over the limit, loses no text and leaves no fence open', () => {
    const property = fc.property(markdown, fc.constantFrom(100, 137, 500, 2000), (source, limit) => {
      const text = discordMarkdown(source);
      const pieces = splitMessage(text, limit);
      for (const piece of pieces) {
        assert.ok(piece.length <= limit && piece.trim(), `a piece of ${piece.length}`);
        assert.ok(piece.isWellFormed());
        assert.equal(fences(piece) % 2, 0);
        assert.ok(substance(piece), 'a piece with nothing but fences');
      }
      assert.equal(pieces.map(substance).join(''), substance(text));
    });
    fc.assert(property, { seed: 5, numRuns: 400 });
  });

  it('keeps every letter of the source', () => {
    const letters = (text) => text.match(/[\p{Script=Han}xw]/gu)?.join('');
    const plain = markdown.filter(
      (source) => !/```|~~~|\|/.test(source) && !source.includes('\x1b') && !source.includes('\x9b'),
    );
    fc.assert(
      fc.property(plain, (source) => letters(discordMarkdown(source)) === letters(source)),
      { seed: 5, numRuns: 40 },
    );
  });

  it('cuts between paragraphs before it cuts between words', () => {
    const [first, second] = ['one '.repeat(20).trim(), 'two '.repeat(20).trim()];
    assert.deepEqual(splitMessage(`${first}\n\n${second}`, 120), [first, second]);
  });

  it('reopens a code block with its language and its indentation', () => {
    const line = `    ${'x'.repeat(60)}`;
    assert.deepEqual(
      splitMessage(`\`\`\`py\n${line}\n${line}\n\`\`\``, 100),
      Array(2).fill(`\`\`\`py\n${line}\n\`\`\``),
    );
  });

  it('makes a file of a very long text', () => {
    const text = 'lorem ipsum '.repeat(5000);
    const [post, ...rest] = markdownPosts(text, { name: 'reply.md' });
    assert.deepEqual([post.file, rest], [{ name: 'reply.md', text }, []]);
    assert.ok(post.content.length < 1800);
  });
});

describe("a model's Markdown on Discord", () => {
  const cases = {
    'a narrow table': ['| Name | N |\n|:--|--:|\n| **漢字** | 12 |', '```\nName  N\n----  --\n漢字  12\n```'],
    'a wide table': [
      `| File | Finding |\n|---|---|\n| a.ts | ${'long '.repeat(12)}a \\| b |`,
      `**File: a.ts**\n- Finding: ${'long '.repeat(12)}a | b`,
    ],
    links: [
      'See https://a.test/x_(y), or [b](https://b.test).',
      'See <https://a.test/x_(y)>, or [b](<https://b.test>).',
    ],
    'a link that is wrapped already': ['<https://a.test>', '<https://a.test>'],
    'an image': ['![cat](https://a.test/c.png?secret=1)', '[cat](<https://a.test/c.png?secret=1>)'],
    mentions: ['@everyone <@&12> `@here`', '@\u200beveryone <\u200b@&12> `@here`'],
    'what Discord lacks': ['#### Title\n---\n- [x] done', '**Title**\n──────────\n- ☑ done'],
    'what would become a spoiler': ['a || b || c', 'a \\|\\| b \\|\\| c'],
    'an open fence': ['~~~js\nlet a', '```js\nlet a\n```'],
    'a fence within a fence': ['````md\n```\nx\n```\n````', '```md\n``\u200b`\nx\n``\u200b`\n```'],
    CRLF: ['```\r\na\r\n```\r\nb', '```\na\n```\nb'],
  };
  for (const [name, [input, expected]] of Object.entries(cases)) {
    it(`shapes ${name}`, () => assert.equal(discordMarkdown(input), expected));
  }

  it('shows a title as it is', () => {
    assert.equal(literal('# *a*\n[b](https://c) @here'), '\\# \\*a\\* \\[b\\](https:\u200b//c) @\u200bhere');
  });
});

describe('an ask on Discord', () => {
  const ask = (fields) => withDetail({ id: 'a1', agent: 'a', kind: 'permission', tool: 'Bash', rules: [], ...fields });

  it('shows invisible characters', () => {
    assert.match(askPost(ask({ input: { command: 'rm \u202e x' } }), '').content, /rm ‹U\+202E› x/);
  });

  it('gives a command that holds a fence as a file, unchanged', () => {
    const command = 'echo ```\nrm -r x';
    const post = askPost(ask({ input: { command } }), '');
    assert.equal(post.file.text, command);
    assert.equal(fences(post.content), 2);
  });

  it('offers no Allow for what it cannot show', () => {
    const { rows } = askPost(ask({ input: { command: 'x'.repeat(9e6) } }), '');
    assert.deepEqual(
      rows[0].components.map(({ label }) => label),
      ['Deny'],
    );
  });

  it("stays within Discord's limits, whatever the model wrote", () => {
    const text = fc.oneof(fc.string({ unit: 'binary' }), markdown);
    const options = fc.array(fc.record({ label: fc.string(), description: fc.string() }), {
      maxLength: 30,
      size: 'max',
    });
    const question = fc.record({ question: text, options, multiSelect: fc.boolean() });
    const asks = fc.oneof(
      fc.record({ input: fc.record({ command: text }), rules: fc.array(text, { maxLength: 2 }) }),
      fc.record({ tool: text, input: fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 })) }),
      fc.record({ kind: fc.constant('plan'), tool: fc.constant('ExitPlanMode'), input: fc.record({ plan: text }) }),
      fc.record({
        kind: fc.constant('question'),
        tool: fc.constant('AskUserQuestion'),
        input: fc.record({ questions: fc.array(question, { maxLength: 6 }) }),
      }),
    );
    const property = fc.property(asks, (fields) => {
      const { content, rows } = askPost(ask(fields), 'x'.repeat(300));
      assert.ok(content.length <= 2000, String(content.length));
      checkComponents(rows);
    });
    fc.assert(property, { seed: 5, numRuns: 120 });
  });
});
