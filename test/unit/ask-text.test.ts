import assert from 'node:assert/strict';
import fc from 'fast-check';
import { askedIn } from '../../src/claude/permission';
import { askText } from '../../src/conversation/ask-text';
import { diffOf, editOf, editSides } from '../../src/conversation/edits';

const asked = (tool_name, input) => askedIn({ tool_name, input });
const textOf = (tool, input) => askText(asked(tool, input));
const edit = (old_string, new_string, more = {}) => ({ file_path: '/a.ts', old_string, new_string, ...more });

describe("an ask's text", () => {
  it('is the command, with every other field as a comment', () => {
    assert.deepEqual(textOf('Bash', { command: 'ls\u202e', description: 'a\nb', dangerouslyDisableSandbox: true }), {
      title: 'Run a command',
      text: 'ls‹U+202E›\n\n# description: a\n#   b\n# dangerouslyDisableSandbox: true',
      language: 'bash',
    });
  });

  it('is a diff for an edit', () => {
    assert.equal(textOf('Edit', edit('a\nb', 'a\nc')).text, '/a.ts\n a\n-b\n+c');
    assert.equal(textOf('Edit', edit('a', 'b', { replace_all: true })).text, '/a.ts\n@@ every occurrence @@\n-a\n+b');
    assert.equal(textOf('Write', { file_path: '/a', content: 'x\n' }).text, '/a (the whole file)\n+x');
  });

  it('shows each change of several, and the fields beside them', () => {
    const edits = [
      { old_string: 'a', new_string: 'b' },
      { old_string: 'c', new_string: 'd' },
    ];
    assert.equal(
      textOf('MultiEdit', { file_path: '/a', edits, mode: 7 }).text,
      '/a\n@@ change 1 @@\n-a\n+b\n@@ change 2 @@\n-c\n+d\n\nmode: 7',
    );
  });

  it('lists questions and shows plans', () => {
    const questions = [
      { question: 'Which?', multiSelect: true, options: [{ label: 'A', description: 'first' }, { label: 'B' }] },
    ];
    assert.equal(textOf('AskUserQuestion', { questions }).text, 'Which? (choose one or more)\n1. A: first\n2. B');
    assert.equal(textOf('ExitPlanMode', { plan: '# Plan\n', planFilePath: '/p' }).text, '# Plan');
  });

  it('shows every field of input in an unexpected shape', () => {
    assert.equal(textOf('Edit', edit(1, 'b')).text, 'file_path: /a.ts\nold_string: 1\nnew_string: b');
    assert.match(
      textOf('MultiEdit', { file_path: '/a', edits: [{ old_string: '', new_string: '', x: 'hidden' }] }).text,
      /hidden/,
    );
    assert.equal(textOf('AskUserQuestion', { questions: 'no list' }).text, 'questions: no list');
  });
});

describe('edits', () => {
  it('lose no line in a diff', () => {
    const text = fc.array(fc.constantFrom('a', 'b', '', ' '), { minLength: 1 }).map((lines) => `${lines.join('\n')}.`);
    fc.assert(
      fc.property(text, text, (before, after) => {
        const lines = diffOf(editOf(asked('Edit', edit(before, after))));
        const without = (other) => lines.flatMap(({ sign, text }) => (sign === other ? [] : text)).join('\n');
        assert.deepEqual([without('+'), without('-')], [before, after]);
      }),
      { seed: 1 },
    );
  });

  it('are shown in the whole file where they fit it, and as an excerpt where they do not', () => {
    const sides = (current, applied) => editSides(editOf(asked('Edit', edit('old', '$& new'))), current, applied);
    const whole = { before: 'a\nold\n', after: 'a\n$& new\n', isExcerpt: false };
    assert.deepEqual(sides('a\r\nold\r\n', false), whole);
    assert.deepEqual(sides('a\n$& new\n', true), whole);
    for (const current of [undefined, 'changed since', '$& new $& new']) {
      assert.deepEqual(sides(current, true), { before: 'old', after: '$& new', isExcerpt: true });
    }
  });
});
