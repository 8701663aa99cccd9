import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { exportMarkdown } from '../../src/history/markdown';
import { asked, called, writeTranscript } from '../support/panel';
import { useSandbox } from '../support/sandbox';

const NO = "The user doesn't want to proceed with this tool use. The tool use was rejected.";

describe("a call in a session's export", () => {
  const box = useSandbox();

  async function exported(...records) {
    const { sessionId, file: transcript } = writeTranscript(box, box.home, [asked('Go'), ...records.flat()]);
    const file = path.join(box.root, 'export.md');
    await exportMarkdown({ sessionId, title: 'Go', cwd: null, transcript }, file);
    return fs.readFileSync(file, 'utf8').split('## Assistant\n')[1].trim();
  }

  function failed(name, input, output, more = {}) {
    const [call, result] = called('failed', name, input, output);
    return [call, { ...result, content: [{ ...result.content[0], is_error: true }], ...more }];
  }

  it('says why it did not run through', async () => {
    const bash = (output, more?) => failed('Bash', { command: 'make' }, output, more);
    for (const [records, expected] of [
      [bash('Exit code 2'), '**Failed**'],
      [bash(NO), '**Denied**'],
      [bash(`${NO} To tell you how to proceed, the user said:\nuse ninja`), '**Denied**\n  > use ninja'],
      [bash('Not here', { toolDenialKind: 'permission-rule' }), '**Denied**\n  > Not here'],
      [bash(NO, { toolDenialKind: 'user-rejected', toolCallEnded: 'stopped_during_run' }), '**Failed**'],
      [bash('').slice(0, 1), '**No result**'],
    ]) {
      assert.equal(await exported(records), `- **Bash** \`make\` · ${expected}`);
    }
  });

  it('says what became of a plan', async () => {
    const input = { plan: 'Do it' };
    assert.equal(await exported(called('a', 'ExitPlanMode', input)), '### Plan\n\nDo it\n\n- **Approved**');
    const refused = failed('ExitPlanMode', input, NO, { userFeedback: '![x](y) smaller' });
    assert.equal(await exported(refused), '### Plan\n\nDo it\n\n- **Denied**\n  > !\\[x\\](y) smaller');
  });

  it('finds its result pages later', async () => {
    const [call, result] = failed('Write', { file_path: 'a' }, NO);
    const others = Array.from({ length: 150 }, (_, id) => called(`id${id}`, 'Read', { file_path: 'b' }));
    const lines = (await exported(call, ...others, result)).split('\n');
    assert.deepEqual(lines, ['- **Write** `a` · **Denied**', ...others.map(() => '- **Read** `b`')]);
  });
});
