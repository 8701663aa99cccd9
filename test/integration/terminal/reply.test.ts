import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { attachArguments, findPane, focusPane } from '../../../src/sessions/tmux';
import { tool } from '../../support/mock-api';
import { childrenOf, isAlive } from '../../support/processes';
import { CLAUDE } from '../../support/project';
import { useSandbox } from '../../support/sandbox';
import { needsTmux, startPane, tmux } from '../../support/terminal';
import { eventually, waitFor } from '../../support/wait';

const PARAGRAPHS = `Yes.\n\n1. One\n  - two\n!three\n/four\n?\n\n${'And so on. '.repeat(150)}Thanks.`;
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

describe('replying to a terminal session', () => {
  needsTmux();
  const box = useSandbox();
  let runner, cwd, shell, claude, sessionId;

  /** Starts Claude Code from a shell, as people do. */
  async function startInShell(env = {}) {
    const pane = startPane(box, ['bash', '--norc'], { cwd, env });
    pane.type(`'${CLAUDE}' --permission-mode default\r`);
    const pid = await waitFor('the CLI to start', () => childrenOf(pane.pid)[0]);
    box.expose(pid);
    const inner = Object.create(pane, { pid: { value: pid } });
    await inner.waitForText(/^❯/m);
    return { shell: pane, claude: inner, sessionId: (await inner.waitForStatus('idle')).sessionId };
  }

  before(async () => {
    cwd = box.folder('project');
    box.trust(cwd);
    const editor = box.program('edit.sh', '#!/bin/sh\necho Editing\nread line\n');
    runner = await box.connect();
    ({ shell, claude, sessionId } = await startInShell({ EDITOR: editor }));
  });

  const prompts = () => box.api.requests.filter(({ body }) => body.tools?.length).map(({ prompt }) => prompt.trim());
  const reply = (text, client = runner) => client.call('terminal/reply', { sessionId, text });
  const refused = (code) => assert.rejects(reply('never sent'), { code });
  const atEmptyPrompt = () => claude.waitForText(/^❯\s*\n─/m);

  /** Returns what the model was sent. */
  async function delivered(send) {
    const before = prompts().length;
    await send();
    await waitFor('the model to be called', () => prompts().length > before);
    await claude.waitForStatus('idle');
    return prompts().at(-1);
  }

  afterEach(() => assert.ok(!prompts().some((prompt) => prompt.includes('never sent'))));

  it('sends the first prompt from the shell, by the start of the id', async () => {
    const send = async () =>
      assert.equal((await box.json(['reply', sessionId.slice(0, 8), 'hello'])).sessionId, sessionId);
    assert.equal(await delivered(send), 'hello');
  });

  it('sends many lines from stdin, without their control characters', async () => {
    const lines = Array.from({ length: 200 }, (_, n) => `línea ${n} "$HOME" 日本語`);
    const input = `${lines.join('\r\n')}\x1b[201~\x03\r\n`;
    const sent = await delivered(() => box.json(['reply', sessionId], { input }));
    assert.ok(sent.includes(lines.join('\n')), sent);
  });

  it("sends a few paragraphs as the user's own words, not as pasted material", async () => {
    assert.equal(await delivered(() => reply(PARAGRAPHS)), PARAGRAPHS);
  });

  it('confirms a reply that the CLI marks as pasted material, and shows it without the marks', async () => {
    const json = JSON.stringify(Array.from({ length: 400 }, (_, index) => index));
    assert.match(await delivered(() => reply(`Why does this not parse?\n${json}`)), /<pasted_content/);
    const [{ snippet }] = await box.json(['search', 'does this not parse']);
    assert.match(snippet, /^Why does this not parse\? \[0,1,/);
  });

  it('sends text that ends in a backslash or a mention', async () => {
    box.write('project/notes.txt', 'the notes');
    for (const text of ['C:\\', 'see @not']) assert.equal(await delivered(() => reply(text)), text);
  });

  it('lets Discord neither run a command nor attach a file', async () => {
    const discord = await box.connect('discord');
    await assert.rejects(reply('\u200b!touch ran', discord), { code: 'reply-is-command' });
    const secret = box.write('secret.txt', 'classified');
    const image = box.write('secret.png', Buffer.from(PIXEL, 'base64'));
    await delivered(() => reply(`@${secret} and \u200d@../secret.txt`, discord));
    await delivered(() => reply(`look at\n${image}`, discord));
    const sent = () => JSON.stringify(box.api.requests.findLast(({ body }) => body.tools?.length).body.messages);
    assert.doesNotMatch(sent(), /classified|"type":"image"/);

    await delivered(() => reply(`@${secret}`));
    assert.match(sent(), /classified/);
  });

  it('reaches a pane that is scrolled back, and no pane that is synchronised with it', async () => {
    const other = tmux(box, ['split-window', '-dhP', '-F', '#{pane_id}', '-t', claude.id, 'cat']).trim();
    tmux(box, ['set', '-w', '-t', claude.id, 'synchronize-panes', 'on', ';', 'copy-mode', '-t', claude.id]);
    assert.equal(await delivered(() => reply('only here')), 'only here');
    assert.equal(tmux(box, ['display', '-p', '-t', other, '#{cursor_x} #{cursor_y}']).trim(), '0 0');
    assert.equal(tmux(box, ['list-buffers']), '');
    tmux(box, ['kill-pane', '-t', other, ';', 'copy-mode', '-q', '-t', claude.id]);
  });

  for (const mode of ['copy-mode', 'clock-mode', 'choose-tree']) {
    it(`sends no line by itself to a pane in ${mode}, which stays`, async () => {
      const text = `please look at ${mode}\n!mkdir ran\n/clear\nthanks`;
      tmux(box, [mode, '-t', claude.id]);
      assert.equal(await delivered(() => reply(text)), text);
      assert.ok(!fs.existsSync(path.join(cwd, 'ran')));
      assert.equal(tmux(box, ['display', '-p', '-t', claude.id, '#{pane_in_mode}']).trim(), '1');
      tmux(box, ['copy-mode', '-q', '-t', claude.id]);
    });
  }

  it('lets one of two replies at once through, whole', async () => {
    let results;
    const sent = await delivered(async () => {
      results = await Promise.allSettled(['one', 'two'].map((word) => reply(`${word} <<wait 500>>`)));
    });
    assert.deepEqual(results.map(({ reason }) => reason?.code).sort(), ['session-busy', undefined]);
    assert.match(sent, /^(one|two) <<wait 500>>$/);
  });

  it('leaves a draft as it is, and a lone ! too', async () => {
    for (const [draft, shown] of [
      ['x', /^❯\sx\s*$/m],
      ['!', /^!\s*$/m],
    ]) {
      claude.type(draft);
      await claude.waitForText(shown);
      await refused('terminal-draft');
      assert.match(claude.screen(), shown);
      claude.keys('BSpace');
      await atEmptyPrompt();
    }
  });

  it('types into no search, editor or shell', async () => {
    claude.keys('C-r');
    await waitFor('the search', () => /history|search prompts/i.test(claude.screen()));
    await refused('terminal-not-at-prompt');
    claude.keys('Escape');
    await atEmptyPrompt();

    claude.keys('C-g');
    await claude.waitForText('Editing');
    await refused('terminal-not-in-front');
    claude.keys('Enter');
    await atEmptyPrompt();

    claude.keys('C-z');
    await claude.waitForText('Stopped');
    await refused('terminal-not-in-front');
    shell.type('fg\r');
    await atEmptyPrompt();
  });

  it('waits for neither work nor a dialog', async () => {
    await reply(tool('Bash', { command: 'touch x; until [ -e go ]; do sleep 0.05; done' }));
    await claude.waitForStatus('waiting');
    await refused('session-waiting');
    await claude.pressUntil('Enter', () => claude.registry()?.status === 'busy');
    await refused('session-busy');
    await assert.rejects(runner.call('terminal/end', { sessionId }), { code: 'session-busy' });
    box.write('project/go', '');
    await claude.waitForStatus('idle');
  });

  describe("in a terminal whose screen cannot be read, as VS Code's", () => {
    // This client stands in for a window. With another TMUX_TMPDIR, the runner finds no pane of its own.
    let window;
    before(async () => {
      window = await box.connect('editor', { TMUX_TMPDIR: box.folder('no tmux') });
      window.on('terminal/find', ({ searchId }) => window.call('terminal/found', { searchId, terminalPid: shell.pid }));
      window.on('terminal/type', ({ keys }) =>
        tmux(box, ['load-buffer', '-', ';', 'paste-buffer', '-d', '-t', shell.id], keys),
      );
    });
    after(() => window.dispose());

    it('sends to an empty prompt, and keeps a draft that was stashed', async () => {
      claude.type('put aside');
      await claude.waitForText(/❯\sput aside/);
      claude.keys('C-s');
      await atEmptyPrompt();
      assert.equal(await delivered(() => reply(PARAGRAPHS, window)), PARAGRAPHS);
      await claude.waitForText(/^❯\sput aside\s*\n─/m);
      claude.keys('C-e', 'C-u');
      await atEmptyPrompt();
    });

    it('refuses on a draft, and puts it back with its cursor', async () => {
      claude.type('put aside');
      await claude.waitForText(/❯\sput aside/);
      claude.keys('Left', 'Left');
      await assert.rejects(reply('never sent', window), { code: 'terminal-draft' });
      await claude.waitForText(/^❯\sput aside\s*\n─/m);
      claude.type('|');
      await claude.waitForText(/^❯\sput asi\|de\s*\n─/m);
      claude.keys('C-e', 'C-u');
      await atEmptyPrompt();
    });

    it('refuses in shell mode', async () => {
      claude.type('!');
      await claude.waitForText(/^!\s*$/m);
      await assert.rejects(reply('touch never', window), { code: 'terminal-draft' });
      await claude.waitForText(/^!\s*$/m);
      claude.keys('BSpace');
      await atEmptyPrompt();
      assert.ok(!fs.existsSync(path.join(cwd, 'never')));
    });
  });

  describe('in any other terminal', () => {
    beforeEach(async () => {
      ({ shell, claude, sessionId } = await startInShell());
      await delivered(() => reply('only here'));
    });

    it('offers to end it and carry on as an agent', async () => {
      const env = { TMUX_TMPDIR: box.folder('no tmux') };
      const { code, stderr } = await box.hailtree(['reply', sessionId, 'never sent'], { env });
      assert.equal(code, 1);
      assert.match(stderr, /neither in tmux nor.*\n.*--as-agent NAME/);

      const handOver = ['reply', sessionId, 'carry on', '--as-agent', 'heir'];
      assert.match((await box.hailtree(handOver, { env })).stderr, /--trust/);
      assert.ok(isAlive(claude.pid));
      const { runId } = await box.json([...handOver, '--trust'], { env });
      assert.ok(!isAlive(claude.pid));
      await eventually(async () => assert.equal((await runner.call('run/get', { runId })).status, 'completed'));
      const { body } = box.api.requests.findLast(({ prompt }) => prompt.includes('carry on'));
      assert.match(JSON.stringify(body.messages), /only here/);
      await refused('session-not-found');
    });
  });

  describe('in a new session', () => {
    before(async () => void ({ shell, claude, sessionId } = await startInShell()));

    it('runs a command from this machine', async () => {
      await reply('/clear');
      assert.notEqual((await claude.waitForStatus('idle')).sessionId, sessionId);
    });

    it("finds a process's pane and its clients, and brings the pane forward", async () => {
      tmux(box, ['new-window', '-t', (await findPane(claude.pid, box.env)).session, 'cat']);
      const pane = await findPane(claude.pid, box.env);
      assert.deepEqual([pane.id, pane.pid, pane.isActive, pane.clients], [shell.id, shell.pid, false, []]);
      await focusPane(pane, box.env);
      const client = startPane(box, ['tmux', ...attachArguments(pane)], { env: { TMUX: '' } });
      await eventually(async () => {
        const { isActive, clients } = await findPane(claude.pid, box.env);
        assert.deepEqual({ isActive, clients }, { isActive: true, clients: [client.pid] });
      });
      assert.equal(await findPane(process.pid, box.env), undefined);
    });
  });
});
