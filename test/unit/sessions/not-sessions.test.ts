import assert from 'node:assert/strict';
import { attachedJob, parseInvocation } from '../../../src/claude/command-line';
import { resumeCommand } from '../../../src/claude/resume-command';
import { readStartScreen } from '../../../src/claude/start-screens';

const argv = (line) => ['claude', ...line.split(' ')];

describe("the CLI's other processes", () => {
  it('are no sessions, also behind the flags of an alias', () => {
    const lines = [
      'attach c6b334f0',
      'bg-spare --bg-spare /tmp/a.sock',
      '--bg-pty-host /tmp/a.sock 200 50 -- claude',
      'daemon run',
      'remote-control',
      '--dangerously-skip-permissions agents',
      '--model opus --settings=a.json mcp serve',
      '--permission-mode default --bg fix',
    ];
    for (const line of lines) assert.equal(parseInvocation(argv(line)), undefined, line);
    for (const line of ['--agent doctor', '--add-dir logs', 'please stop'])
      assert.ok(parseInvocation(argv(line)), line);
  });

  it('name the job that they show', () => {
    const jobs = ['attach c6b', '--verbose attach c6b', 'logs c6b'].map((line) => attachedJob(argv(line)));
    assert.deepEqual(jobs, ['c6b', 'c6b', undefined]);
    const job = { sessionId: crypto.randomUUID(), cwd: '/code', configDir: null, jobId: 'c6b' };
    assert.equal(resumeCommand(job, {}, 'linux'), 'cd /code && claude attach c6b');
  });
});

describe('the screen of a CLI that has not registered', () => {
  const RULE = '─'.repeat(40);
  const read = (...lines) => readStartScreen(lines.join('\n'));

  it('shows a start-up dialog, however it is wrapped', () => {
    const dialogs = {
      '  Detected a custom API\n  key in your environment': /API key/,
      '  WARNING: Claude Code running in Bypass\n  Permissions mode': /bypassing/,
      '  New MCP server found in this project: f': /MCP/,
      '  2 new MCP servers found in this project': /MCP/,
      '  Settings Error': /settings/,
      ' Choose the text style that looks best with your terminal': /theme/,
      ' Select login method:': /log in/,
    };
    for (const [text, task] of Object.entries(dialogs)) assert.match(read('$ claude', RULE, text, ' ❯ No').task, task);
  });

  it('is not misread for what stands further up', () => {
    const earlier = [RULE, ' Trust this folder?', '$ claude'];
    assert.deepEqual(read(...earlier, RULE, '❯ ', RULE, '  ? for shortcuts'), { kind: 'prompt' });
    assert.equal(read(...earlier, RULE, ' Select model', ' ❯ 1. Default'), undefined);
  });
});
