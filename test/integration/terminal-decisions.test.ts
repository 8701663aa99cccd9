import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { findTranscript } from '../../src/claude/find-transcript';
import { EMPTY_CONVERSATION, reduce } from '../../src/conversation/reducer';
import { exportMarkdown } from '../../src/history/markdown';
import { installHook } from '../../src/setup/hook/install';
import { tool } from '../support/mock-api';
import { DIST } from '../support/project';
import { useSandbox } from '../support/sandbox';
import { needsTmux, startClaude } from '../support/terminal';
import { eventually, waitFor } from '../support/wait';

describe('what a person has decided in a terminal session', () => {
  needsTmux();
  const box = useSandbox();
  let runner, claude, sessionId;

  const write = (file_path) => tool('Write', { file_path, content: 'new' });
  const nextAsk = () => waitFor('an ask', async () => (await runner.call('ask/list'))[0]);
  const answer = async (decision, more = {}) =>
    runner.call('ask/answer', { id: (await nextAsk()).id, decision, ...more });
  const reopened = async () =>
    reduce(EMPTY_CONVERSATION, (await runner.call('conversation/page', { of: { sessionId } })).events);

  before(async () => {
    await installHook(box.env, box.configDir, DIST);
    runner = await box.connect('editor');
    claude = await startClaude(box);
    const options = ['Red', 'Blue'].map((label) => ({ label, description: 'An option' }));
    const questions = [{ question: 'Which colour?', header: 'Style', multiSelect: false, options }];
    const steps = [write('allowed'), write('denied'), tool('AskUserQuestion', { questions }), write('escaped')];
    box.api.script('Go on', steps.join('<<then>>'));
    await claude.submit('Go on');
    await answer('allow');
    await answer('deny', { message: 'Keep <that>\nfile' });
    await answer('allow', { choices: [['Blue']] });
    ({ sessionId } = await nextAsk());
    await claude.pressUntil('Escape', () => claude.registry()?.status === 'idle');
  });

  it('is there when the conversation is opened again, after each call', () =>
    eventually(async () => {
      const { entries } = await reopened();
      assert.deepEqual(
        entries.flatMap(({ name, settlement }) => name ?? (settlement ? `${settlement.outcome} ${settlement.by}` : [])),
        [
          'Write',
          'allow editor',
          'Write',
          'deny editor',
          'AskUserQuestion',
          'allow editor',
          'Write',
          'withdrawn terminal',
        ],
      );
    }));

  it('is in the export', () =>
    eventually(async () => {
      const file = path.join(box.root, 'export.md');
      await exportMarkdown(
        { sessionId, title: 'Go', cwd: null, transcript: findTranscript(box.configDir, sessionId) },
        file,
      );
      const lines = fs.readFileSync(file, 'utf8').split('## Assistant\n\n')[1].split('\n\n')[0].split('\n');
      assert.deepEqual(lines, [
        '- **Write** `allowed`',
        '- **Write** `denied` · **Denied**',
        '  > Keep \\<that\\>',
        '  > file',
        '- **AskUserQuestion**',
        '  - Which colour?',
        '    > Blue',
        '- **Write** `escaped` · **Denied**',
      ]);
    }));

  it('names the model that /model has set, before any answer of it', async () => {
    await claude.submit('/model haiku');
    await claude.waitForText('Switch model?');
    await claude.pressUntil('Enter', () => claude.screen().includes('Set model to'));
    await eventually(async () => assert.match((await reopened()).context.model, /^Haiku [\d.]+$/));
  });
});
