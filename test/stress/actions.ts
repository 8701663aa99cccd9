import { setTimeout as sleep } from 'node:timers/promises';
import { tool } from '../support/mock-api';
import { waitFor } from '../support/wait';
import { auditMessages } from './audit';

const AGENTS = 3;
/** Senders pause for an agent that is this far behind, which keeps the run bounded. */
const MAX_QUEUED = 4;
/** A bridge that is down answers no interaction, and a person would give up. */
const PATIENCE_MS = 4000;
/** The command's own words for the refusals that any call may meet. */
const EXPECTED_COMPLAINTS = /runner|no agent named|stopped or deleted|already|No ask has/i;

/** What people do, with its weight. */
export const ACTIONS = {
  'messages from the editor': [24, (world) => send(world, 'editor')],
  'messages from the shell': [16, (world) => send(world, 'cli')],
  'messages from Discord': [24, (world) => send(world, 'discord')],
  'answers from the editor': [14, (world) => answer(world, (ask) => world.editor.call('ask/answer', ask))],
  'answers from the shell': [14, (world) => answer(world, (ask) => hailtree(world, 'answer', ask.id, ask.decision))],
  'answers from Discord': [40, pressAskButton],
  'stops from the editor': [2, (world) => world.editor.call('agent/stop', { name: anyAgent(world) })],
  'stops from the shell': [2, (world) => hailtree(world, 'stop', anyAgent(world))],
  'stops from Discord': [2, (world) => command(world, 'stop', {}, anyAgent(world))],
  'deletes from the editor': [1, (world) => remove(world, (name) => world.editor.call('agent/delete', { name }))],
  'deletes from the shell': [1, (world) => remove(world, (name) => hailtree(world, 'agent', 'delete', name, '--yes'))],
  'deletes from Discord': [1, (world) => remove(world, (name) => deleteOnDiscord(world, name))],
};

let lastAgent = 0;

/** Replaces the agents that were deleted. */
export async function keepAgents(world) {
  while (world.agents.size < AGENTS) {
    const name = `agent-${++lastAgent}`;
    const created = await world.tolerate('agent/create', () => world.editor.call('agent/create', { name }));
    if (!created) continue;
    await world.editor.call('agent/watch', { name });
    const { url } = await waitFor('a channel', async () => {
      await world.heal();
      return world.editor.call('bridge/link', { agent: name });
    });
    world.agents.set(name, { channelId: url.split('/').at(-1) });
  }
}

export async function answerEverything(world) {
  for (const { id } of await world.editor.call('ask/list')) {
    await world.tolerate('ask/answer', () => world.editor.call('ask/answer', { id, decision: 'allow' }));
  }
}

const anyAgent = (world) => world.oneOf([...world.agents.keys()]);

async function send(world, surface: string) {
  const agent = anyAgent(world);
  if ((await world.editor.call('agent/get', { name: agent })).queued >= MAX_QUEUED) return sleep(100, false);
  if (!world.agents.has(agent)) return false;
  const id = `m${String(world.messages.length).padStart(5, '0')}`;
  const message = { id, agent, surface, isAcknowledged: false };
  world.messages.push(message);
  const step = world.oneOf([
    '',
    `<<slow ${world.between(5, 40)} 20>>`,
    `${tool('Bash', { command: `echo ${id} >> ${world.box.root}/ran` })}<<then>>`,
    `${tool('Bash', { command: `echo ${id} >> ${world.box.root}/ran && sleep 1` })}<<then>>`,
  ]);
  const prompt = `Message ${id}`;
  world.box.api.script(prompt, `${step}<<say Answer to ${id}.>>`);

  if (surface === 'editor') await world.editor.call('run/send', { agent, prompt });
  else if (surface === 'discord') world.discord.userSays({ ...world.agents.get(agent), content: prompt });
  else if (!(await hailtree(world, 'run', agent, prompt, '--detach'))) return;
  message.isAcknowledged = true;
}

async function answer(world, give) {
  const ask = world.oneOf(await world.editor.call('ask/list'));
  if (!ask) return false;
  await give({ id: ask.id, decision: world.oneOf(['allow', 'allow', 'deny']) });
}

function pressAskButton(world) {
  const label = world.oneOf(['Allow', 'Allow', 'Deny']);
  const messages = [...world.agents.values()].flatMap(({ channelId }) => world.discord.messages(channelId));
  const ask = world.oneOf(messages.filter((message) => world.discord.labels(message).includes(label)));
  return ask ? patiently(world.discord.press(ask, label)) : false;
}

/** The agent's runs go with it, so they are audited first. A person whose deletion was cut short deletes again. */
async function remove(world, deleteAgent) {
  if (world.agents.size < AGENTS) return false;
  const name = anyAgent(world);
  const stored = world.messages.filter((m) => m.agent === name && m.surface !== 'discord' && m.isAcknowledged);
  world.agents.delete(name);
  const runs = await waitFor('its runs', () => world.editor.call('run/list', { agent: name }));
  world.problems.push(...auditMessages(stored, runs));
  await world.tolerate('deleting', () => deleteAgent(name));
  await waitFor(`${name} to be gone`, () =>
    world.editor.call('agent/delete', { name }).catch((error) => {
      if (error.code !== 'agent-not-found') throw error;
      return true;
    }),
  );
}

async function deleteOnDiscord(world, name: string) {
  const question = await command(world, 'delete-agent', { name }, 'general');
  if (question?.components.length > 0) await patiently(world.discord.press(question, 'Delete'));
}

function command(world, name: string, options, where: string) {
  return patiently(world.discord.command(name, options, { where }));
}

function patiently(outcome) {
  return Promise.race([outcome.catch(() => undefined), sleep(PATIENCE_MS)]);
}

/** Runs the real command, and says whether it succeeded. */
async function hailtree(world, ...args: string[]) {
  const { code, stderr } = await world.box.hailtree(args);
  if (code !== 0 && (code !== 1 || !EXPECTED_COMPLAINTS.test(stderr) || /\n\s+at /.test(stderr))) {
    world.problems.push(`hailtree ${args.join(' ')} exited with ${code}: ${stderr}`);
  }
  return code === 0;
}
