// Also holds for a CLI that has no registry: point HAILTREE_TEST_CLAUDE at the cli.js of 2.1.59.
import assert from 'node:assert/strict';
import path from 'node:path';
import { watchSessions } from '../../../src/sessions/watch';
import { tool } from '../../support/mock-api';
import { useSandbox } from '../../support/sandbox';
import { fieldsOf, sessionOf, sessionOptions } from '../../support/staged-session';
import { needsTmux, startClaude } from '../../support/terminal';
import { eventually } from '../../support/wait';

const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));
const QUESTION = { questions: [{ question: 'Which colour?', header: 'Colour', multiSelect: false, options }] };

describe('real interactive sessions', () => {
  needsTmux();
  const box = useSandbox();
  let repo, first, hasRegistry;
  let watched = [];
  const rowOf = ({ pid }) => watched.find((session) => session.pid === pid);

  /** Both the watcher and a new listing have to agree. */
  const shows = (claude, expected) =>
    eventually(async () => {
      assert.deepEqual(fieldsOf(rowOf(claude), expected), expected);
      assert.deepEqual(fieldsOf(await sessionOf(box, claude), expected), expected);
    });
  const say = (claude, prompt, script) => {
    box.api.script(prompt, script);
    return claude.submit(prompt);
  };
  const escape = async (claude) => {
    await claude.pressUntil('Escape', () => rowOf(claude).state === 'idle');
    await shows(claude, { state: 'idle', reason: null, openTool: null });
  };

  before(async () => {
    repo = box.repo('shop');
    const watcher = watchSessions(sessionOptions(box), (sessions) => (watched = sessions));
    box.defer(() => watcher.dispose());
  });

  let endProcesses;
  beforeEach(async () => {
    endProcesses = box.checkpoint();
    first = await startClaude(box, { cwd: repo });
    hasRegistry = !/Claude Code v2\.1\.\d\d\b/.test(first.screen());
  });
  afterEach(() => endProcesses());

  it('fresh', () =>
    shows(first, {
      state: 'idle',
      title: null,
      source: hasRegistry ? 'registry' : 'transcript',
      cwd: repo,
      repo,
      branch: 'main',
      origin: 'terminal',
    }));

  it('finished', async () => {
    await say(first, 'Greet me', '<<say Hello there>><<usage 1234 5>>');
    const finished = { state: 'needs-input', reason: 'finished', unread: true };
    await shows(first, { ...finished, title: 'Greet me', preview: 'Hello there', contextTokens: 1234 });
    assert.match(rowOf(first).model, /^claude-/);
  });

  it('working, then interrupted', async () => {
    await say(first, 'Take your time', tool('Bash', { command: 'tail -f README.md' }));
    await shows(first, { state: 'working', unread: false, preview: 'Bash: tail -f README.md' });
    await escape(first);
  });

  it('permission', async () => {
    await say(first, 'Make a file', tool('Bash', { command: 'touch made' }));
    await first.waitForText('Do you want to proceed');
    // Without a registry, nothing tells a prompt from a tool that is running.
    await shows(first, { reason: hasRegistry ? 'permission' : null, openTool: 'Bash: touch made' });
    await first.pressUntil('Enter', () => rowOf(first).openTool === null);
    await shows(first, { reason: 'finished', preview: 'done' });
  });

  it('question', async () => {
    await say(first, 'Ask me', tool('AskUserQuestion', QUESTION));
    await shows(first, { state: 'needs-input', reason: 'question', preview: 'AskUserQuestion: Which colour?' });
    await escape(first);
  });

  it('a subagent that asks for permission', async function () {
    if (!hasRegistry) this.skip();
    const prompt = tool('Bash', { command: 'touch by-subagent' });
    await say(
      first,
      'Delegate',
      tool('Agent', { description: 'Look around', subagent_type: 'general-purpose', prompt }),
    );
    await shows(first, { reason: 'permission', preview: 'Bash: touch by-subagent' });
    assert.deepEqual(
      rowOf(first).subagents.map(({ description }) => description),
      ['Look around'],
    );
    await first.pressUntil('Enter', () => rowOf(first).reason !== 'permission');
    await shows(first, { reason: 'finished', subagents: [] });
  });

  it('API error', async () => {
    await say(first, 'Fail', '<<error 400>>');
    await shows(first, { state: 'needs-input', reason: 'error' });
  });

  it('/clear', async () => {
    await say(first, 'Begin', '<<say Begun>>');
    await shows(first, { reason: 'finished', preview: 'Begun' });
    const { sessionId } = rowOf(first);
    await first.submit('/clear');
    await shows(first, { state: 'idle', title: null, preview: null });
    await say(first, 'Start over', '<<say Anew>>');
    await shows(first, { reason: 'finished', title: 'Start over' });
    assert.notEqual(rowOf(first).sessionId, sessionId);
  });

  it('two in one folder, of which one is killed', async () => {
    await say(first, 'Be the first', '<<say Ready>>');
    await shows(first, { reason: 'finished' });
    const second = await startClaude(box, { cwd: repo });
    await shows(second, { state: 'idle', title: null });
    await say(second, 'Be the second', '<<say Second here>>');
    await shows(second, { reason: 'finished' });
    await say(first, 'And the first?', '<<say First here>>');
    await shows(second, { title: 'Be the second', preview: 'Second here' });
    await shows(first, { title: 'Be the first', preview: 'First here' });

    process.kill(second.pid, 'SIGKILL');
    await eventually(async () =>
      assert.deepEqual([rowOf(second), await sessionOf(box, second)], [undefined, undefined]),
    );
    assert.equal(second.registry() !== undefined, hasRegistry);
    await shows(first, { title: 'Be the first' });
  });

  it('a worktree', async () => {
    const worktree = path.join(box.root, 'shop fix');
    box.git(repo, 'worktree', 'add', '-q', '-b', 'fix', worktree);
    await shows(await startClaude(box, { cwd: worktree }), { cwd: worktree, repo, worktree, branch: 'fix' });
  });

  it("another program's headless run", async () => {
    const run = box.spawn(box.env.CLAUDE_PATH, ['-p'], {
      cwd: box.folder('job'),
      // An older CLI records nothing until the model has answered once.
      input: `${tool('Bash', { command: 'true' })}<<then>><<slow 600 100>>`,
      detached: true,
    });
    box.expose(run.pid);
    await shows(run, { origin: 'headless', state: 'working' });
  });
});
