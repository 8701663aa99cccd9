import assert from 'node:assert/strict';
import { startFakeDiscord } from './fake-discord';
import { isAlive, signal } from './processes';
import type { Sandbox } from './sandbox';
import { waitFor } from './wait';

const LOADING = 1 << 7;
/** In place of those in src/discord-app/timings.ts. */
const QUICK_TIMINGS = { editGapMs: 150, typingMs: 500, retryMs: 100, loginGapMs: 0, restartMs: 50 };

/**
 * Starts the fake Discord for a sandbox, and gives the ways in which a person uses it. Call it before the runner starts.
 * With `realTime`, the bridge keeps its own timings and Discord its rate limit.
 */
export async function openDiscord(box: Sandbox, { realTime = false } = {}) {
  // Discord allows three seconds for the first answer, which a loaded test machine cannot promise.
  const fake = await startFakeDiscord({ ackMs: 45_000, ...(!realTime && { bucketSize: 500 }) });
  box.env.HAILTREE_DISCORD_API = fake.apiUrl;
  if (!realTime) box.env.HAILTREE_TEST_DISCORD_TIMINGS = JSON.stringify(QUICK_TIMINGS);
  box.defer(() => fake.close());

  const channel = (name: string) => fake.channels().find((each) => each.name === name);
  const posts = (name: string) => fake.messages(channel(name).id).filter(({ author }) => author.id === fake.ids.bot);
  const controls = (message) => message.components.flatMap((row) => row.components);
  const current = (message) => fake.messages(message.channel_id).find(({ id }) => id === message.id);

  /** Waits until an interaction has its first answer: a message, a modal or suggestions. */
  async function outcome(interaction, before = undefined) {
    const ack = await interaction.ack;
    if (!ack) throw new Error('The interaction was not answered in time.');
    if (ack.type === 8) return ack.data.choices;
    if (ack.type === 9) return { modal: ack.data };
    return waitFor('the answer to an interaction', () =>
      [interaction.response(), ...interaction.followUps].find(
        (each) => each && !(each.flags & LOADING) && each !== before,
      ),
    );
  }

  return {
    ...fake,
    channel,
    /** The bot's messages in the channel with this name. */
    posts,
    /** A message as it is now. */
    current,
    labels: (message) => controls(message).map(({ label }) => label),
    outcome,
    /** Waits for a message of the bot that contains `text`. */
    post: (name: string, text: string | RegExp) =>
      waitFor(`${text} in #${name}`, () =>
        posts(name).find(({ content }) => (typeof text === 'string' ? content.includes(text) : text.test(content))),
      ).catch((error) => {
        throw new Error(
          `${error.message}\n${JSON.stringify(channel(name) && posts(name).map(({ content }) => content))}`,
        );
      }),
    say: (name: string, content: string, fields = {}) =>
      fake.userSays({ channelId: channel(name).id, content, ...fields }),
    /** Runs a slash command, and returns its answer. With `focused`, it returns the suggestions for that option. */
    async command(name: string, options = {}, { where = 'general', ...rest } = {}) {
      await waitFor('the commands to be registered', () => fake.commands.guild.length > 0);
      return outcome(fake.userRunsCommand({ name, options, channelId: channel(where).id, ...rest }));
    },
    /** Presses a button, and returns what follows: the changed message, an answer or a modal. */
    press(message, label: string, rest = {}) {
      const before = current(message);
      const button = controls(before).find((control) => control.label === label);
      if (!button) throw new Error(`There is no button "${label}" on: ${before.content}`);
      return outcome(fake.userClicks({ messageId: message.id, customId: button.custom_id, ...rest }), before);
    },
    /** Chooses in a message's nth select. */
    choose(message, nth: number, labels: string[]) {
      const select = controls(message).filter(({ options }) => options)[nth];
      const values = labels.map((label) => select.options.find((option) => option.label === label).value);
      return fake.userClicks({ messageId: message.id, customId: select.custom_id, values }).ack;
    },
    logins: () => fake.gatewayLog.filter((entry) => entry === 'identify').length,
  };
}

/**
 * The fake Discord with a bridge that is online and set up. `settings` are those of `bridge/start`. After the runner
 * was killed, `start()` asks the next one for the bridge.
 */
export async function startBridge(box: Sandbox, { realTime = false, ...settings } = {}) {
  const discord = await openDiscord(box, { realTime });
  let runner;

  const status = () => runner.call('bridge/status');
  const online = () =>
    waitFor('the bridge to be online', async () => {
      const now = await status();
      return now.state === 'online' && now;
    });

  /** Starts the bridge, or changes its settings, with no wait for earlier crashes. */
  async function start(changes = {}) {
    settings = { machineName: 'testbox', ...settings, ...changes };
    if (!(await runner?.call('runner/status').catch(() => undefined))) runner = await box.connect('editor');
    await runner.call('bridge/start', { token: discord.token, retry: true, ...settings });
    return online();
  }

  await start();
  await discord.command('setup');
  return {
    ...discord,
    start,
    status,
    online,
    /** The client that wants the bridge. */
    runner: () => runner,
    stop: async () => {
      const { pid } = await status();
      await runner.call('bridge/stop');
      await waitFor('the bridge to end', () => !pid || !isAlive(pid));
    },
    /** Kills the bridge's process, which the runner then starts again. */
    async kill() {
      const { pid } = await status();
      if (pid) signal(pid, 'SIGKILL');
      await waitFor('the runner to notice', async () => !pid || (await status()).pid !== pid);
    },
  };
}

/** A bridge for the surrounding `describe`. No test there may make a request that Discord would refuse as malformed. */
export function useBridge(box: Sandbox, settings = {}) {
  let bridge;
  before(async () => (bridge = await startBridge(box, settings)));
  afterEach(() => {
    const refused = ({ unmodelled, crash, status, code }) => unmodelled || crash || status === 429 || code === 50035;
    assert.deepEqual(bridge.requests.filter(refused), []);
  });
  return new Proxy({} as Awaited<ReturnType<typeof startBridge>>, { get: (_, key) => bridge[key] });
}

/** Makes the user present at the editor, or absent. */
export function setPresent(runner, isPresent: boolean) {
  return runner.call('attention/window', { name: 'test', focused: isPresent, active: isPresent, pids: [] });
}
