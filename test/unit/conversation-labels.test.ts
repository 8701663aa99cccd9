import assert from 'node:assert/strict';
import { toolDetail } from '../../src/claude/tools';
import * as labels from '../../src/conversation/labels';
import { toolLabel } from '../../src/conversation/tools';

function check(label, cases) {
  assert.deepEqual(
    cases.map(([input]) => label(input)),
    cases.map(([, expected]) => expected),
  );
}

describe('shared labels', () => {
  it('name a tool call by its most telling field', () => {
    check(
      (input) => toolLabel('Tool', toolDetail('Tool', input), 30),
      [
        [{ description: 'Run tests', command: 'npm\n  test' }, 'Tool: npm test'],
        [{ path: 'src', pattern: 'TODO' }, 'Tool: TODO'],
        [{ questions: [{ question: 'Which?' }] }, 'Tool: Which?'],
        [{ questions: [null], count: 3, other: 'text' }, 'Tool: text'],
        [{ command: 'x'.repeat(99) }, `Tool: ${'x'.repeat(23)}…`],
        [{}, 'Tool'],
      ],
    );
  });

  it('change units without showing 60 seconds or 1000k', () => {
    check(labels.formatAge, [
      [-5, '0s'],
      [59_999, '59s'],
      [60_000, '1m'],
      [3_600_000, '1h'],
      [86_400_000, '1d'],
    ]);
    check(labels.formatDuration, [
      [420, '0.4s'],
      [9960, '10s'],
      [59_600, '1m 0s'],
      [3_599_600, '1h 0m'],
    ]);
    check(labels.formatCount, [
      [999, '999'],
      [1000, '1k'],
      [12_340, '12.3k'],
      [999_960, '1M'],
      [2.5e9, '2.5B'],
    ]);
    check(labels.formatUsd, [
      [0, '$0.00'],
      [0.0008, '$0.0008'],
      [1.5, '$1.50'],
    ]);
  });

  it("leave out of a run's figures what is not known", () => {
    const none = { input: 0, output: 0, cacheCreation: 0, cacheRead: 0 };
    const tokens = { input: 100, output: 300, cacheCreation: 900, cacheRead: 9000 };
    check(labels.runFigures, [
      [{ durationMs: 4200, tokens, costUsd: 0.0312 }, '4.2s · 10.3k tokens · 90% cached · $0.0312'],
      [{ durationMs: 4200, tokens: none, costUsd: null }, '4.2s'],
      [{ durationMs: null, tokens: none, costUsd: null }, ''],
    ]);
  });

  it('say who settled an ask', () => {
    check(labels.settlementLabel, [
      [{ outcome: 'always', by: 'editor' }, 'Always allowed in the editor'],
      [{ outcome: 'allow', by: 'cli', choices: [['Red']] }, 'Answered in the shell'],
      [{ outcome: 'deny', by: 'discord:ada\x1b[2J' }, 'Denied on Discord by ada'],
      [{ outcome: 'deny', by: 'timeout' }, 'Denied because nobody answered in time'],
      [{ outcome: 'withdrawn', by: 'terminal' }, 'Answered in the terminal'],
      [{ outcome: 'withdrawn', by: null }, 'Withdrawn'],
    ]);
  });
});
