import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { modelInputs, needsScript, startInPlainTerminal } from '../../support/plain-terminal';
import { useSandbox } from '../../support/sandbox';
import { needsTmux, tmux } from '../../support/terminal';
import { waitFor } from '../../support/wait';

const PARAGRAPHS = `Yes.\n\n1. One\n  - two\n!three\n/four\n?\n\n${'And so on. '.repeat(150)}Thanks.`;

describe("replying in a terminal whose screen cannot be read, as VS Code's", () => {
  needsTmux();
  needsScript();
  const box = useSandbox();
  // This client stands in for the window that has the terminal.
  let window, claude;
  let typed = '';
  before(async () => {
    box.write('project/src/cart.js', '');
    claude = await startInPlainTerminal(box);
    window = await box.connect('editor');
    window.on('terminal/find', ({ searchId }) => window.call('terminal/found', { searchId, terminalPid: claude.pid }));
    window.on('terminal/type', ({ keys }) => {
      typed += keys;
      tmux(box, ['load-buffer', '-', ';', 'paste-buffer', '-dr', '-t', claude.id], keys);
    });
  });
  beforeEach(() => (typed = ''));

  const prompt = (text) => claude.waitForText(new RegExp(`^${text}\\s*\\n─`, 'm'));
  async function reply(text, when) {
    const before = modelInputs(box).length;
    const { via } = await window.call('terminal/reply', { sessionId: claude.sessionId, text, when });
    await waitFor('the model to be called', () => modelInputs(box).length > before);
    await claude.waitForStatus('idle');
    return via;
  }
  async function clear() {
    claude.keys('C-e', 'C-u');
    await prompt('❯');
  }
  /** Nothing that was typed was text. */
  const assertOnlyKeys = () => assert.equal(typed.replaceAll('\x1b[27u', '').replace('\x1f', ''), '');

  // The second time, the prompt history takes the draft for a repeat and tells nothing of it.
  for (const age of ['new', 'old']) {
    it(`leaves a draft that ends in a mention as it is, in a session that is ${age}`, async () => {
      claude.type('please refactor @src/cart.js');
      await claude.waitForText(/\+ src\/cart\.js[^]*❯\splease refactor @src\/cart\.js/);
      assert.equal(await reply(`past the ${age} draft`), 'inbox');
      await prompt('❯\\splease refactor @src/cart\\.js');
      assertOnlyKeys();
      await clear();
    });
  }

  it('types into an empty prompt, and keeps a draft that was stashed', async () => {
    claude.type('put aside');
    await prompt('❯\\sput aside');
    claude.keys('C-s');
    await prompt('❯');
    assert.equal(await reply(PARAGRAPHS), 'typed');
    assert.equal(box.api.requests.findLast(({ body }) => body.tools?.length).prompt.trim(), PARAGRAPHS);
    await prompt('❯\\sput aside');
    await clear();
  });

  it('puts a draft back with its cursor', async () => {
    claude.type('half typed');
    await prompt('❯\\shalf typed');
    claude.keys('Left', 'Left');
    assert.equal(await reply('past the cursor'), 'inbox');
    await prompt('❯\\shalf typed');
    claude.type('|');
    await prompt('❯\\shalf typ\\|ed');
    assertOnlyKeys();
    await clear();
  });

  it('closes a search, and types into the prompt behind it', async () => {
    claude.keys('C-r');
    await claude.waitForText(/search prompts/i);
    assert.equal(await reply('past the search'), 'typed');
  });

  it('runs nothing in shell mode', async () => {
    claude.type('!');
    await claude.waitForText(/^!\s*$/m);
    await reply('touch never');
    assert.ok(!fs.existsSync(path.join(box.root, 'project', 'never')));
  });

  it('presses no key during a turn, where Esc would end it', async () => {
    await window.call('terminal/reply', { sessionId: claude.sessionId, text: '<<slow 15 100>>' });
    await claude.waitForStatus('busy');
    typed = '';
    const delivery = await window.call('terminal/reply', {
      sessionId: claude.sessionId,
      text: 'and then',
      when: 'now',
    });
    assert.deepEqual([delivery.via, typed], ['inbox', '']);
    await waitFor('the whole answer and the reply', () => /word14.*and then/.test(modelInputs(box).at(-1)));
  });

  it('presses no key at a usage limit, where Esc would cancel the wait', async () => {
    claude = await startInPlainTerminal(box, {
      env: { ANTHROPIC_API_KEY: '', CLAUDE_CODE_OAUTH_TOKEN: 'dummy-token' },
    });
    const limit = `<<limit ${Math.floor(Date.now() / 1000) + 7200}>>`;
    const isLimited = async () => (await box.json(['list'])).find(({ pid }) => pid === claude.pid).reason === 'limit';
    await claude.submit(limit);
    await waitFor('the limit', isLimited);
    assert.deepEqual([await reply(`and then ${limit}`), typed], ['inbox', '']);
    await waitFor('the wait to go on', isLimited);
  });

  it('types the first prompt of a new session', async () => {
    claude = await startInPlainTerminal(box);
    assert.equal(await reply('first words'), 'typed');
  });
});
