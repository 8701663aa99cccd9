import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { connect } from '../../../src/api/client';
import { isAlive } from '../../support/processes';
import { waitFor } from '../../support/wait';
import { Agents, ALLOW_BASH, assertFailed, itOnUnix, useAgentsInProcess } from './support';

describe("a cause that is not a message's own", () => {
  const { box, agents, inside } = useAgentsInProcess();
  const callsFor = (prompt) => box.api.requests.filter((request) => request.prompt.trim() === prompt).length;
  const statuses = async ({ name }) => (await agents.call('run/list', { agent: name })).map(({ status }) => status);
  const userSettings = () => path.join(box.configDir, 'settings.json');
  afterEach(() => fs.rmSync(userSettings(), { force: true }));

  async function editor(env = {}) {
    const client = await connect({ surface: 'editor', env: { ...box.env, ...env }, configDirs: [box.configDir] });
    box.defer(() => client.dispose());
    return new Agents(box).use(client);
  }
  function cliScript(name, body) {
    return box.program(
      `${name}/claude`,
      `#!/bin/sh\n[ "$1" = --print ] && ${body}\nexec '${box.env.CLAUDE_PATH}' "$@"\n`,
    );
  }

  /** Each breaks something, and gives the sender's variables and how to mend it. */
  const CAUSES = {
    'no CLI': [
      /was not found/,
      () => {
        const CLAUDE_PATH = path.join(box.folder('updating'), 'claude');
        return { env: { CLAUDE_PATH }, mend: () => fs.symlinkSync(box.env.CLAUDE_PATH, CLAUDE_PATH) };
      },
    ],
    'a CLI that dies as it starts': [
      /exited with code 3 as it started[^]*half installed/,
      () => {
        const flag = box.write('half-installed', '');
        const CLAUDE_PATH = cliScript('dying', `[ -e '${flag}' ] && echo half installed >&2 && exit 3`);
        return { env: { CLAUDE_PATH }, mend: () => fs.rmSync(flag) };
      },
    ],
    'no sign-in': [
      /not signed in/,
      () => ({
        env: { ANTHROPIC_API_KEY: undefined },
        mend: () => box.write(userSettings(), '{"apiKeyHelper": "echo sk-ant-from-helper"}'),
      }),
    ],
    'settings in another code page': [
      /settings\.json is not text in UTF-8\. Save it as UTF-8/,
      ({ settingsFile }) => {
        box.write(settingsFile, Buffer.from('{"language": "français"}', 'latin1'));
        return { mend: () => box.write(settingsFile, '{"language": "français"}') };
      },
    ],
    'settings that the CLI rejects': [
      /does not accept "env"/,
      ({ settingsFile }) => {
        box.write(settingsFile, '{"env": 5}');
        return { mend: () => box.write(settingsFile, '{}') };
      },
    ],
    'a folder that is away': [
      /no longer exists/,
      ({ cwd }) => {
        fs.renameSync(cwd, `${cwd}-away`);
        return { mend: () => fs.renameSync(`${cwd}-away`, cwd) };
      },
    ],
  };

  for (const [cause, [reason, bringAbout]] of Object.entries(CAUSES)) {
    itOnUnix(`holds the queue for ${cause}, fails only a run that is waited for, and goes on`, async () => {
      const agent = await agents.create();
      const { env, mend } = bringAbout(agent);
      const sender = await editor(env);
      const prompts = [`first of ${agent.name}`, `second of ${agent.name}`];
      const queued = [await sender.send(agent, prompts[0]), await sender.send(agent, prompts[1])];
      await agents.held(agent, reason);
      await agents.setEnv(env);
      assert.match((await agents.run(agent, 'waited for')).error, reason);
      assert.deepEqual(await statuses(agent), ['queued', 'queued', 'failed']);

      mend();
      const [first, second] = [await agents.ended(queued[0]), await agents.ended(queued[1])];
      assert.deepEqual([first.status, second.status, ...prompts.map(callsFor)], ['completed', 'completed', 1, 1]);
      assert.ok(first.endedAt <= second.startedAt);
      assert.equal((await agents.get(agent)).state, 'idle');
    });
  }

  it("goes on when the sender's own settings are mended, and holds up no command whose own are sound", async () => {
    const agent = await agents.create();
    const sender = await editor({ CLAUDE_PATH: path.join(box.root, 'misspelt') });
    const queued = await sender.send(agent, 'after the setting');
    await agents.held(agent, /misspelt/);
    await agents.setEnv({});
    await agents.complete(agent, 'waited for');
    await agents.held(agent, /misspelt/);
    await sender.setEnv({});
    assert.equal((await agents.ended(queued)).status, 'completed');
  });

  for (const status of [401, 403]) {
    it(`spends only one message on a ${status} of the API, also when commands send more`, async () => {
      const agent = await agents.create();
      const sender = await editor({ CLAUDE_CODE_MAX_RETRIES: '0' });
      const spared = `spared by ${status}`;
      const [refused, queued] = await Promise.all([
        sender.send(agent, `<<error ${status}>>`),
        sender.send(agent, spared),
      ]);
      assert.equal((await agents.ended(refused)).status, 'failed');
      await agents.held(agent, /after a new sign-in/);
      await agents.setEnv({ ANTHROPIC_API_KEY: 'sk-ant-a-third-dummy' });
      await agents.complete(agent, 'with another key');
      await agents.held(agent, /after a new sign-in/);
      assert.equal(callsFor(spared), 0);
      box.write(userSettings(), '{"env": {"ANTHROPIC_API_KEY": "sk-ant-another-dummy"}}');
      assert.equal((await agents.ended(queued)).status, 'completed');
    });
  }

  it('is not a missing attachment or a rule of the run, which fail that message alone', async () => {
    const agent = await agents.create();
    const sender = await editor();
    box.write(agent.settingsFile, '{');
    const attached = await sender.send(agent, 'a file', { attachments: [{ name: 'a.txt', base64: 'YQ==' }] });
    const ruled = await sender.send(agent, 'a rule', { allowedTools: ['WebFetch(https://example.invalid)'] });
    const plain = await sender.send(agent, 'plain');
    fs.rmSync(attached.attachments[0]);
    box.write(agent.settingsFile, '{}');
    assertFailed(await agents.ended(attached), 'bad-attachment', /a\.txt does not exist/);
    assertFailed(await agents.ended(ruled), 'bad-settings', /WebFetch/);
    assert.equal((await agents.ended(plain)).status, 'completed');
  });

  itOnUnix('is told when the CLI is slow to start, and holds up neither a clear nor Stop', async () => {
    inside.timings.silence = 100;
    const pidFile = path.join(box.root, 'slow.pid');
    const sender = await editor({ CLAUDE_PATH: cliScript('slow', `echo $$ > '${pidFile}' && exec sleep 600`) });
    const agent = await agents.create();
    await sender.send(agent, 'never sent');
    await agents.held(agent, /taking long to start/);
    const pid = await waitFor('its process', () => Number(fs.readFileSync(pidFile, 'utf8')));
    box.adopt(pid);
    await agents.call('agent/clear', agent);
    await agents.call('agent/stop', agent);
    await waitFor('that to end', async () => !isAlive(pid) && (await agents.get(agent)).state === 'idle');
    assert.deepEqual(await statuses(agent), ['stopped']);
  });

  itOnUnix("is a background task in another sender's environment", async () => {
    const agent = await agents.create({ settings: ALLOW_BASH });
    const task = agents.longTool(agent, { run_in_background: true });
    await agents.complete(agent, task.prompt);
    await task.started();
    await (await editor({ VSCODE_PID: '1', TMUX_PANE: '%9' })).complete(agent, 'from another window');
    const queued = await (await editor({ DATABASE: 'staging' })).send(agent, 'on staging');
    await agents.held(agent, /other rules or variables/);
    task.release();
    assert.equal((await agents.ended(queued)).status, 'completed');
  });
});
