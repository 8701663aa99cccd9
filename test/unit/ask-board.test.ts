import assert from 'node:assert/strict';
import { AskBoard } from '../../src/agents/ask-board';
import { askFields } from '../../src/claude/permission';

const permission = { agent: 'a', sessionId: null, runId: null, ...askFields({ tool_name: 'Bash' }) };
const options = [{ label: 'Red' }, { label: 'Blue' }];
const question = {
  ...permission,
  ...askFields({
    tool_name: 'AskUserQuestion',
    input: {
      questions: [
        { question: 'Which?', options },
        { question: 'And which?', options, multiSelect: true },
      ],
    },
  }),
};

function open(request, board = new AskBoard()) {
  const settlements = [];
  const { id } = board.open(request, (settlement) => settlements.push(settlement));
  return { board, id, settlements };
}

describe('the ask board', () => {
  it('lets the first answer win, and tells the second who was faster', () => {
    const { board, id, settlements } = open(permission);
    board.answer(id, { decision: 'deny', message: 'no' }, 'editor');
    assert.throws(() => board.answer(id, { decision: 'allow' }, 'cli'), {
      code: 'ask-settled',
      message: 'This was already denied (editor).',
    });
    board.withdraw(id);
    assert.deepEqual(settlements, [{ outcome: 'deny', by: 'editor', message: 'no', choices: undefined }]);
    assert.deepEqual(board.list(), []);
  });

  it('names the command that lists asks when an id is unknown', () => {
    assert.throws(() => new AskBoard().answer('x', { decision: 'allow' }, 'cli'), /hailtree asks/);
  });

  it('keeps an ask open when "always" has no rule to save', () => {
    const { board, id } = open(permission);
    assert.throws(() => board.answer(id, { decision: 'always' }, 'cli'), { code: 'no-rule' });
    assert.equal(board.list().length, 1);
  });

  it('wants a fitting answer to every question', () => {
    const { board, id, settlements } = open(question);
    for (const choices of [undefined, [['Red']], [['Red', 'Blue'], ['Red']], [[' '], ['Red']]]) {
      assert.throws(() => board.answer(id, { decision: 'allow', choices }, 'cli'), /needs .*: Red, Blue/);
    }
    board.answer(id, { decision: 'allow', choices: [['Green'], ['Red', 'Blue']] }, 'cli');
    assert.deepEqual(settlements[0].choices, [['Green'], ['Red', 'Blue']]);
  });

  for (const [agent, outcome] of [
    ['a', 'deny'],
    [null, 'withdrawn'],
  ]) {
    it(`ends ${agent ? "an agent's" : "a terminal session's"} expired ask as "${outcome}"`, async () => {
      const { board } = open({ ...permission, agent }, new AskBoard(1));
      const { settlement } = await new Promise(board.onDidSettle);
      assert.deepEqual([settlement.outcome, settlement.by], [outcome, 'timeout']);
    });
  }
});
