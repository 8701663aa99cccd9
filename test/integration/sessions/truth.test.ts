// Real sessions whose registry entry is missing, or does not tell the whole truth.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { stopJob, viewersOf } from '../../../src/sessions/background';
import { endProcess } from '../../../src/sessions/end';
import { listSessions } from '../../../src/sessions/list';
import { findPane } from '../../../src/sessions/tmux';
import { watchSessions } from '../../../src/sessions/watch';
import { backgroundJob, startBackground } from '../../support/background';
import { tool } from '../../support/mock-api';
import { childrenOf, isAlive, signal } from '../../support/processes';
import { useSandbox } from '../../support/sandbox';
import { fieldsOf, needsProc, sessionOptions } from '../../support/staged-session';
import { needsTmux, startClaude, startPane, tmux } from '../../support/terminal';
import { eventually, waitFor } from '../../support/wait';

/** An MCP server whose one tool puts up a form. */
const FORM_SERVER = `
  const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
  const tools = [{ name: 'ask', inputSchema: { type: 'object' }, _meta: { 'anthropic/alwaysLoad': true } }];
  const form = { message: 'Your name?', requestedSchema: { type: 'object', properties: { name: { type: 'string' } } } };
  require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
    const { id, method, params: { protocolVersion } = {} } = JSON.parse(line);
    const about = { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'forms', version: '1' } };
    if (method === 'tools/call') send({ id: 'form', method: 'elicitation/create', params: form });
    else if (method && id !== undefined) send({ id, result: method === 'initialize' ? about : { tools } });
  });`;

describe('real sessions that are easily misread', () => {
  needsProc();
  needsTmux();
  const box = useSandbox({ each: true });
  const list = () => listSessions(sessionOptions(box));
  /** Waits until these are all the rows, and gives the first. */
  const onlyRows = async (...expected) => {
    let rows;
    await eventually(async () => {
      rows = await list();
      assert.deepEqual(
        rows.map((row, index) => fieldsOf(row, expected[index] ?? row)),
        expected,
      );
    });
    return rows[0];
  };

  it('a background job has one row, and stays stopped', async () => {
    const job = await startBackground(box, '<<say apple>>');
    const expected = { pid: job.pid, origin: 'background', jobId: job.jobId, reason: 'finished', preview: 'apple' };
    const row = await onlyRows(expected);
    assert.deepEqual(await viewersOf(row, box.env), []);

    const viewer = startPane(box, [box.env.CLAUDE_PATH, 'attach', job.jobId]);
    box.expose(viewer.pid);
    await eventually(async () => assert.deepEqual(await viewersOf(row, box.env), [viewer.pid]));
    await onlyRows(expected);

    await assert.rejects(endProcess(row, 'SIGTERM'), { code: 'session-background' });
    await assert.rejects(stopJob({ ...row, jobId: 'abcdef12' }, box.env), /not stopped: No session matching/);
    await stopJob(row, box.env);
    await onlyRows();
    const state = path.join(box.configDir, 'jobs', job.jobId, 'state.json');
    await eventually(() => assert.equal(JSON.parse(fs.readFileSync(state, 'utf8')).state, 'stopped'));
  });

  it('a session that is sent to the background keeps one row, with its last answer', async () => {
    const claude = await startClaude(box);
    await claude.submit('<<say apple>>');
    await onlyRows({ reason: 'finished' });
    claude.keys('Left');
    const job = await backgroundJob(box, await waitFor('the job', () => claude.registry().parkedJobId));
    const expected = { pid: job.pid, sessionId: job.sessionId, origin: 'background', reason: 'finished' };
    await onlyRows({ ...expected, preview: 'apple' });

    await claude.pressUntil('Enter', () => !job.registry().unwatched);
    await claude.waitForText('← for agents');
    await claude.submit('<<say pear>>');
    const row = await onlyRows({ ...expected, preview: 'pear', unread: true });
    assert.deepEqual(await viewersOf(row, box.env), [claude.pid]);
  });

  it('a session that was sent to the background keeps its conversation when its terminal closes, and takes a reply', async () => {
    const claude = await startClaude(box);
    await claude.submit('<<say kiwi>>');
    const { sessionId: formerId } = await onlyRows({ reason: 'finished' });
    claude.keys('Left');
    const job = await backgroundJob(box, await waitFor('the job', () => claude.registry().parkedJobId));
    await job.waitForStatus('idle');
    signal(claude.pid, 'SIGKILL');
    await waitFor('the terminal to end', () => !isAlive(claude.pid));
    await onlyRows({ sessionId: job.sessionId, preview: 'kiwi' });
    // The id that it had in its terminal still leads to it.
    assert.equal((await box.json(['reply', formerId, '<<say lime>>'])).via, 'inbox');
    assert.equal((await box.json(['wait', formerId])).preview, 'lime');
    assert.equal((await box.json(['show', formerId])).at(-1).text, 'lime');
    assert.match(
      (await box.hailtree(['agent', 'create', 'twin', '--from-session', formerId, '--trust'])).stderr,
      /still live/,
    );
    assert.deepEqual(await box.json(['restore', '--dry-run']), []);
  });

  it("a team is its lead's row, which is finished once all wait", async () => {
    const env = { CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS: '1' };
    const lead = await startClaude(box, { args: ['--teammate-mode', 'tmux'], env });
    const prompt = `${tool('Bash', { command: 'touch found' })}<<then>><<say reported>>`;
    await lead.submit(tool('Agent', { description: 'Scout', name: 'scout', subagent_type: 'general-purpose', prompt }));
    await lead.waitForStatus('waiting');
    const panes = tmux(box, ['list-panes', '-aF', '#{pane_pid}']).trim().split('\n').map(Number);
    box.expose(panes.find((pid) => pid !== lead.pid));
    await onlyRows({ pid: lead.pid, reason: 'permission', preview: 'Bash: touch found' });

    await lead.pressUntil('Enter', () => lead.registry().status !== 'waiting');
    const { subagents } = await onlyRows({ pid: lead.pid, reason: 'finished' });
    assert.equal(lead.registry().status, 'busy');
    const teammate = { description: 'scout', preview: 'reported', isWaiting: true };
    assert.deepEqual(
      subagents.map((each) => fieldsOf(each, teammate)),
      [teammate],
    );
  });

  it('Ctrl+Z in the middle of an answer suspends, until fg', async () => {
    const cwd = box.folder('project');
    box.trust(cwd);
    const shell = startPane(box, ['bash', '--norc'], { cwd });
    shell.type('claude --permission-mode default "<<slow 600 100>>"\n');
    await onlyRows({ state: 'working' });
    await shell.pressUntil('C-z', async () => (await list())[0].state === 'idle');
    await onlyRows({ pid: childrenOf(shell.pid)[0], state: 'idle', reason: 'suspended', blocked: false });
    shell.type('fg\n');
    await onlyRows({ state: 'working' });
  });

  it('a usage limit is no error for as long as the CLI will go on by itself', async () => {
    const env = { ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: 'dummy-token-for-the-scripted-model' };
    const claude = await startClaude(box, { env });
    const resetsAt = Math.floor(Date.now() / 1000) + 7200;
    await claude.submit(`<<limit ${resetsAt}>>`);
    const limitedUntil = new Date(resetsAt * 1000).toISOString();
    await onlyRows({ state: 'idle', reason: 'limit', blocked: false, unread: false, limitedUntil });
    assert.match((await box.hailtree(['list'])).stdout, /^limited until (\w+ )?\d\d:\d\d /m);
    await claude.pressUntil('Escape', () => claude.screen().includes('cancelled'));
    await onlyRows({ reason: 'error', blocked: true, limitedUntil: null });
  });

  it("an MCP server's form blocks, and a picker does not", async () => {
    const mcpServers = { forms: { command: 'node', args: [box.write('forms.js', FORM_SERVER)] } };
    const args = ['--allowedTools', 'mcp__forms__ask', '--mcp-config', JSON.stringify({ mcpServers })];
    const claude = await startClaude(box, { args });
    await claude.submit('/model');
    await onlyRows({ reason: 'dialog', blocked: false });
    await claude.pressUntil('Escape', () => claude.registry().status === 'idle');
    await claude.submit(tool('mcp__forms__ask'));
    await onlyRows({ reason: 'form', blocked: true });
  });

  it('the trust dialog blocks until it is answered, on a tmux server with any socket', async () => {
    const [socket, cwd] = [path.join(box.root, 'own socket'), box.folder('project')];
    const start = ['new-session', '-d', '-c', cwd, '-P', '-F', '#{pid} #{pane_pid}', 'claude', '--verbose'];
    const own = (...args) => execFileSync('tmux', ['-S', 'own socket', ...args], { cwd: box.root, env: box.env });
    const [server, pid] = String(own(...start))
      .split(' ')
      .map(Number);
    box.adopt(server);
    box.expose(pid);
    let watched = [];
    const watcher = watchSessions(sessionOptions(box), (sessions) => (watched = sessions));
    box.defer(() => watcher.dispose());

    const hint = 'It waits in its terminal for you to trust its folder.';
    const { key, since } = await onlyRows({ state: 'needs-input', reason: 'dialog', blocked: true, hint });
    assert.equal((await findPane(pid, box.env)).socket, socket);
    box.write(box.paths.marks, JSON.stringify({ snoozed: { [key]: since } }));
    await waitFor('the watcher to agree', () => watched[0].blocked && watched[0].snoozed);
    await waitFor('the choice to move', () => (own('send-keys', 'Down'), /❯ Yes/.test(own('capture-pane', '-p'))));
    await waitFor('the session to start', () => (own('send-keys', 'Enter'), watched[0].source === 'registry'));
    await onlyRows({ state: 'idle', reason: null, blocked: false, snoozed: false, hint: null });
  });

  it("another account's session is unknown, and does not pass for one that has ended in its folder", async () => {
    const cwd = box.folder('project');
    box.trust(cwd);
    const other = path.dirname(
      box.write('other/.claude.json', fs.readFileSync(path.join(box.configDir, '.claude.json'))),
    );
    const stranger = await startClaude(box, { env: { CLAUDE_CONFIG_DIR: other } });
    const own = await startClaude(box);
    await own.submit('<<say apple>>');
    await onlyRows({ reason: 'finished' }, { reason: 'unknown' });
    process.kill(own.pid, 'SIGTERM');
    await waitFor('it to end', () => !isAlive(own.pid));

    const { hint } = await onlyRows({ pid: stranger.pid, state: 'idle', reason: 'unknown', sessionId: null });
    assert.match(hint, /^It seems to belong to another account/);
    assert.match((await box.hailtree(['list'])).stdout, /^unknown [^]*hailtree account add DIR/m);

    const picker = startPane(box, [box.env.CLAUDE_PATH, '--resume'], { cwd });
    await onlyRows({ pid: picker.pid, reason: 'dialog', blocked: false }, { reason: 'unknown' });
  });
});
