import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { attachArguments, findPane, focusPane } from '../../../src/sessions/tmux';
import { tool } from '../../support/mock-api';
import { modelInputs } from '../../support/plain-terminal';
import { childrenOf } from '../../support/processes';
import { CLAUDE } from '../../support/project';
import { useSandbox } from '../../support/sandbox';
import { needsTmux, startPane, tmux } from '../../support/terminal';
import { eventually, waitFor } from '../../support/wait';

const PARAGRAPHS = `Yes.\n\n1. One\n  - two\n!three\n/four\n?\n\n${'And so on. '.repeat(150)}Thanks.`;
const STATUS_LAG_MS = 3000;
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
    const sentAt = Date.now();
    await send();
    await waitFor('the model to be called', () => prompts().length > before);
    // The CLI may say that it is busy only after it has called the model, and of a quick turn it may never say so.
    const surelySaidAt = Date.now() + STATUS_LAG_MS;
    await waitFor('the turn to end', () => {
      const { status, statusUpdatedAt } = claude.registry();
      return status === 'idle' && (statusUpdatedAt > sentAt || Date.now() > surelySaidAt);
    });
    return prompts().at(-1);
  }

  async function throughInbox(text, why) {
    let delivery;
    assert.ok((await delivered(async () => (delivery = await reply(text)))).includes(`"hailtree">\n${text}\n<`));
    assert.equal(delivery.via, 'inbox');
    assert.match(delivery.notTypedBecause, why);
  }

  afterEach(() => assert.ok(!prompts().some((prompt) => prompt.includes('never sent'))));

  it('sends the first prompt from the shell, by the start of the id', async () => {
    const send = async () =>
      assert.deepEqual(await box.json(['reply', sessionId.slice(0, 8), 'hello']), {
        sessionId,
        agent: null,
        runId: null,
        via: 'typed',
        id: null,
      });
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

  it('goes round a draft, and a lone ! too, through the inbox', async () => {
    for (const [draft, shown] of [
      ['x', /^❯\sx\s*$/m],
      ['!', /^!\s*$/m],
    ]) {
      claude.type(draft);
      await claude.waitForText(shown);
      await throughInbox(`past ${draft}`, /half-typed/);
      await assert.rejects(reply('/never sent'), { code: 'terminal-draft', message: /stay mere text/ });
      await claude.waitForText(shown);
      claude.keys('BSpace');
      await atEmptyPrompt();
    }
  });

  it('types into no search, editor or shell', async () => {
    claude.keys('C-r');
    await waitFor('the search', () => /history|search prompts/i.test(claude.screen()));
    await throughInbox('past the search', /something other than its prompt/);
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

  it('is refused at a dialog, and during work unless it is meant for the running turn', async () => {
    await reply(tool('Bash', { command: 'touch x; until [ -e go ]; do sleep 0.05; done' }));
    await claude.waitForStatus('waiting');
    for (const when of [undefined, 'now', 'queue']) {
      await assert.rejects(runner.call('terminal/reply', { sessionId, text: 'never sent', when }), {
        code: 'session-waiting',
      });
    }
    await claude.pressUntil('Enter', () => claude.registry()?.status === 'busy');
    const { code, stderr } = await box.hailtree(['reply', sessionId, 'never sent']);
    assert.equal(code, 1);
    assert.match(stderr, /is working.*\n.*--queue.*--now/);
    await assert.rejects(runner.call('terminal/end', { sessionId }), { code: 'session-busy' });

    assert.equal((await box.json(['reply', sessionId, 'use tabs\nplease', '--now'])).via, 'typed');
    const before = modelInputs(box).length;
    box.write('project/go', '');
    await waitFor('the turn to go on', () => modelInputs(box).length > before);
    assert.match(
      modelInputs(box)[before],
      /tool_result.*user sent a new message while you were working:\\nuse tabs\\nplease/,
    );
    await claude.waitForStatus('idle');
  });

  it('types into a narrow pane whose rule has made way for a long name', async () => {
    const pane = startPane(box, [CLAUDE, '--permission-mode', 'default', '--name', 'n'.repeat(63)], {
      cwd,
      columns: 60,
    });
    box.expose(pane.pid);
    await pane.waitForText(/^ n+… ─\n❯/m);
    assert.equal((await box.json(['reply', (await pane.waitForStatus('idle')).sessionId, 'narrow'])).via, 'typed');
    await pane.waitForText('● ok');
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
