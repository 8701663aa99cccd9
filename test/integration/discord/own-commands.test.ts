import assert from 'node:assert/strict';
import path from 'node:path';
import { useBridge } from '../../support/bridge';
import { useSandbox } from '../../support/sandbox';
import { waitFor } from '../../support/wait';

describe("an agent's own commands from Discord", () => {
  const box = useSandbox();
  const discord = useBridge(box);
  const call = (method, params) => discord.runner().call(method, params);
  const endedRuns = async () => (await call('run/list', { agent })).filter(({ endedAt }) => endedAt);
  let count = 0;
  let agent, guest;

  before(() => discord.start({ allowedUsers: [(guest = discord.ids.stranger)] }));
  beforeEach(async () => {
    await discord.command('new-agent', { name: (agent = `agent-${++count}`) });
    const { workspace } = await call('agent/get', { name: agent });
    const files = {
      '.claude/skills/deploy/SKILL.md': '---\nname: deploy\ndescription: Ships\n---\nskill-steps $ARGUMENTS\n',
      '.claude/commands/tidy.md': '---\ndescription: Cleans\n---\ncommand-orders $ARGUMENTS\n',
      'notes.txt': 'file-content',
    };
    for (const [name, text] of Object.entries(files)) box.write(path.join(workspace, name), text);
  });

  /** The conversation that the model gets for the run which `begin` leads to. */
  async function requestAfter(begin) {
    const before = (await endedRuns()).length;
    await begin();
    await waitFor('the run to end', async () => (await endedRuns()).length > before);
    return JSON.stringify(box.api.requests.at(-1).body.messages);
  }
  const say = (text, fields = {}) => requestAfter(() => discord.say(agent, text, fields));

  it("runs the owner's, also in a reply", async () => {
    assert.match(await say('/deploy to staging'), /skill-steps to staging/);
    const answer = await discord.post(agent, /^ok/);
    assert.match(await say('/tidy up', { replyTo: answer.id }), /command-orders up\\n\\nIn reply to/);
  });

  it("passes on built-in commands, @files and another user's commands as words", async () => {
    await say('the first words');
    for (const text of ['/clear', '/compact', '@notes.txt']) {
      assert.match(await say(text), /the first words/);
      assert.equal(box.api.requests.at(-1).prompt.trim(), text);
    }
    await discord.post(agent, /\/clear is none of this agent's own/);
    assert.doesNotMatch(await say('/deploy now', { userId: guest }), /skill-steps|file-content/);
    assert.equal(box.api.requests.at(-1).prompt.trim(), '/deploy now');
  });

  it('goes by who made a schedule, not by who runs it', async () => {
    const run = (author, presser) =>
      requestAfter(async () => {
        const made = await discord.command(
          'schedule',
          { prompt: '/tidy all', when: '1h' },
          { where: agent, ...author },
        );
        await discord.press(made, 'Run now', presser);
      });
    assert.doesNotMatch(await run({ userId: guest }, {}), /command-orders/);
    assert.match(await run({}, { userId: guest }), /command-orders all/);
  });
});
