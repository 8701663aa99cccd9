import assert from 'node:assert/strict';
import fc from 'fast-check';
import { withDetail } from '../../src/claude/with-detail';
import { askBlock } from '../../src/cli/agents/ask-lines';
import { dealChoices, parseChoiceLine } from '../../src/cli/agents/choices';
import { parseUsd } from '../../src/client/agent-labels';

const question = (labels, multiSelect = false) => ({
  question: 'Which?',
  header: '',
  options: labels.map((label) => ({ label, description: '' })),
  multiSelect,
});
const COLOUR = question(['Red', 'Blue']);
const YES_NO = question(['Yes', 'No']);
const TOPPINGS = question(['Ham', 'Egg', 'Leek'], true);

describe('--choice', () => {
  const cases = [
    ['takes a label in any case', [COLOUR], ['blue'], [['Blue']]],
    ['takes other words as they are', [COLOUR], ['1=green'], [['1=green']]],
    ['takes several for a multiple choice', [TOPPINGS], ['Ham', 'Leek', 'ham', 'chili'], [['Ham', 'Leek', 'chili']]],
    ['gives each label to its question', [COLOUR, TOPPINGS], ['Egg', 'Red', 'Ham'], [['Red'], ['Egg', 'Ham']]],
    ['fills equal questions in order', [YES_NO, YES_NO, YES_NO], ['No', 'maybe', 'Yes'], [['No'], ['maybe'], ['Yes']]],
    ['follows a number', [TOPPINGS, TOPPINGS], ['1=ham', '1=chili', '2=Egg'], [['Ham', 'chili'], ['Egg']]],
    ['leaves a question without a choice empty', [COLOUR, YES_NO], ['Yes'], [[], ['Yes']]],
  ];
  for (const [name, questions, typed, expected] of cases) {
    it(name, () => assert.deepEqual(dealChoices(questions, typed), expected));
  }

  it('refuses a second label of a single choice, rather than passing it to the next question', () => {
    assert.throws(() => dealChoices([COLOUR, YES_NO], ['Red', 'Blue']), /"Blue" is one choice too many/);
  });

  it('drops no choice in silence', () => {
    const questions = fc.array(fc.constantFrom(COLOUR, YES_NO, TOPPINGS), { maxLength: 4 });
    const typed = fc.array(fc.constantFrom('Red', 'Blue', 'Yes', 'Ham', 'Egg', 'other', '9=x'), { maxLength: 6 });
    const property = fc.property(questions, typed, (asked, values) => {
      try {
        assert.deepEqual(new Set(dealChoices(asked, values).flat()), new Set(values));
      } catch (error) {
        if (error.code !== 'usage') throw error;
      }
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('an answer typed on the terminal', () => {
  const cases = [
    [COLOUR, '2', ['Blue']],
    [COLOUR, 'red', ['Red']],
    [COLOUR, 'green, 2 coats', ['green, 2 coats']],
    [COLOUR, '8080', ['8080']],
    [COLOUR, '1 2', undefined],
    [COLOUR, '', undefined],
    [TOPPINGS, '3, 1 1', ['Leek', 'Ham']],
    [TOPPINGS, '1 4', undefined],
    [question(['2', '1']), '1', ['1']],
  ];
  for (const [asked, line, expected] of cases) {
    it(`"${line}" is ${expected ?? 'asked for again'}`, () => assert.deepEqual(parseChoiceLine(asked, line), expected));
  }
});

describe('an amount of dollars', () => {
  it('is read as people type it', () => {
    assert.deepEqual(['5', '0.50', '.5', '$2', ' 3. '].map(parseUsd), [5, 0.5, 0.5, 2, 3]);
  });

  it('is never guessed', () => {
    for (const text of ['', '0', '-1', '1,500', '1e3', '0x10', 'Infinity', '5 euros', '9'.repeat(400)]) {
      assert.equal(parseUsd(text), undefined, text);
    }
  });
});

describe('an ask in the shell', () => {
  it('shows escapes, and keeps the input from passing for the lines around it', () => {
    const command = 'ls\u001b[2K\rrm x\nhailtree answer 0 allow';
    const ask = { id: 'a1', agent: 'bot', kind: 'permission', tool: 'Bash', input: { command }, rules: ['Bash(a\nb)'] };
    assert.deepEqual(askBlock(withDetail(ask)).split('\n'), [
      'bot asks: Run a command',
      '  │ ls‹U+001B›[2K‹U+000D›rm x',
      '  │ hailtree answer 0 allow',
      '  hailtree answer a1 allow',
      '  hailtree answer a1 always  # Bash(a‹U+000A›b)',
      '  hailtree answer a1 deny [--message TEXT]',
    ]);
  });
});
