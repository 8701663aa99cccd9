import { setTimeout as sleep } from 'node:timers/promises';
import { sendOnce } from '../../src/api/send-once';
import { bareId, idOn, machineOf } from '../../src/conversation/machines';
import { tool } from '../support/mock-api';
import { waitFor } from '../support/wait';
import { auditAgent, countAudited } from './audit';
import { SURFACES } from './world';

/** One of them is on the other machine. */
const AGENTS = 4;
/** Senders pause for an agent that is this far behind, which keeps the run bounded. */
const MAX_QUEUED = 4;
/** A bridge that is down answers no interaction, and a person would give up. */
const PATIENCE_MS = 4000;
const AUDIT_MS = 120_000;
/** The command's own words for the refusals that any call may meet. */
const EXPECTED_COMPLAINTS =
  /runner|no agent named|stopped or deleted|already|No ask has|cannot be reached|link to devbox broke/i;

/** What people do, with its weight. */
export const ACTIONS = {
  'messages from the editor': [24, (world) => send(world, 'editor')],
  'messages from the shell': [16, (world) => send(world, 'cli')],
  'messages from Discord': [24, (world) => send(world, 'discord')],
  'schedules for once': [16, (world) => send(world, 'schedule')],
  'answers from the editor': [30, (world) => answer(world, 'editor')],
  'answers from the shell': [30, (world) => answer(world, 'cli')],
  'answers from Discord': [60, (world) => answer(world, 'discord')],
  'stops from the editor': [2, (world) => world.editor.call('agent/stop', { name: anyAgent(world) })],
  'stops from the shell': [2, (world) => forAgent(world, anyAgent(world), (name) => ['stop', name])],
  'stops from Discord': [2, (world) => command(world, 'stop', {}, anyAgent(world))],
  'deletes from the editor': [1, (world) => remove(world, (name) => world.editor.call('agent/delete', { name }))],
  'deletes from the shell': [
    1,
    (world) => remove(world, (name) => forAgent(world, name, (bare) => ['agent', 'delete', bare, '--yes'])),
  ],
  'deletes from Discord': [1, (world) => remove(world, (name) => deleteOnDiscord(world, name))],
};

let lastAgent = 0;

/** Replaces the agents that were deleted. */
export async function keepAgents(world) {
  while (world.agents.size < AGENTS) {
    const name = idOn([...world.agents.keys()].some(machineOf) ? null : 'devbox', `agent-${++lastAgent}`);
    const created = await world.tolerate('agent/create', () => world.editor.call('agent/create', { name }));
    if (!created) continue;
    if (!machineOf(name)) await world.editor.call('agent/watch', { name });
    const { url } = await waitFor('a channel', async () => {
      await world.heal();
      return world.editor.call('bridge/link', { agent: name });
    });
    world.agents.set(name, { channelId: url.split('/').at(-1) });
  }
}

/** Before any fault, so that even a short run has an answer from each. */
export async function askOnEverySurface(world) {
  for (const [index, agent] of [...world.agents.keys()].entries())
    await send(world, SURFACES[index % SURFACES.length], { agent, asks: true });
  const asks = await waitFor('an ask of each agent', async () => {
    const open = await world.editor.call('ask/list');
    return open.length === AGENTS && open;
  });
  for (const [index, { id }] of asks.entries()) world.answerers.set(id, [SURFACES[index % SURFACES.length]]);
  await waitFor(
    'their answers',
    async () => (await answerEverything(world), (await world.editor.call('ask/list')).length === 0),
  );
}

export async function answerEverything(world) {
  for (const surface of SURFACES) await world.tolerate('answering', () => answer(world, surface));
  // A message that Discord could not pass on waits under a button.
  for (const { channelId } of world.agents.values()) {
    const refused = world.discord.messages(channelId).find((post) => world.discord.labels(post).includes('Try again'));
    if (refused) await patiently(world.discord.press(refused, 'Try again'));
  }
}

const anyAgent = (world) => world.oneOf([...world.agents.keys()]);

async function send(world, surface: string, { agent = anyAgent(world), asks = world.random() < 0.5 } = {}) {
  if ((await world.editor.call('agent/get', { name: agent })).queued >= MAX_QUEUED) return sleep(100, false);
  if (!world.agents.has(agent)) return false;
  const id = `m${String(world.messages.length).padStart(5, '0')}`;
  // The bridge has the environment of the window that asked for it, and none crosses to another machine.
  const sender = machineOf(agent) ? 'devbox' : surface === 'cli' ? world.oneOf(['staging', 'testing']) : 'window';
  const message = { id, agent, surface, sender, isAcknowledged: false, isSent: false };
  world.messages.push(message);
  const command = `echo ${id} $SENDER >> ${world.box.root}/ran${world.oneOf(['', ' && sleep 1'])}`;
  const step = asks ? `${tool('Bash', { command })}<<then>>` : world.oneOf(['', `<<slow ${world.between(5, 40)} 20>>`]);
  const prompt = `Message ${id}`;
  world.box.api.script(prompt, `${step}<<say Answer to ${id}.>>`);

  try {
    if (surface === 'editor') await sendOnce(world.editor, 'run/send', { agent, prompt });
    else if (surface === 'schedule')
      await sendOnce(world.editor, 'schedule/add', { agent, prompt, at: `${world.between(1, 4)}s` });
    else if (surface === 'discord') world.discord.userSays({ ...world.agents.get(agent), content: prompt });
    else if (
      !(await forAgent(world, agent, (name) => ['run', name, prompt, '--detach'], {
        SENDER: machineOf(agent) ? 'laptop' : sender,
      }))
    )
      return;
    message.isAcknowledged = true;
  } finally {
    message.isSent = true;
  }
}

/** Discord is the slowest to show an ask, so most are left to one surface. For the rest, all three race. */
async function answer(world, surface: string) {
  const open = await world.editor.call('ask/list');
  for (const { id } of open.filter((ask) => !world.answerers.has(ask.id))) {
    world.answerers.set(id, world.oneOf([['editor'], ['cli'], ['discord'], ['discord'], SURFACES]));
  }
  const ask = world.oneOf(
    open.filter(({ id, agent }) => world.answerers.get(id).includes(surface) && world.agents.has(agent)),
  );
  if (!ask) return false;
  const [decision, label] = world.oneOf([
    ['allow', 'Allow'],
    ['allow', 'Allow'],
    ['deny', 'Deny'],
  ]);
  if (surface === 'editor') return world.editor.call('ask/answer', { id: ask.id, decision });
  if (surface === 'cli') return void (await hailtree(world, ['answer', bareId(ask.id), decision]));
  const posts = world.discord.messages(world.agents.get(ask.agent).channelId);
  const post = posts.find(({ components }) => JSON.stringify(components).includes(ask.id));
  return post ? patiently(world.discord.press(post, label)) : false;
}

/**
 * The agent's runs go with it, so they are audited first. It may still be at work. A person whose deletion was cut
 * short deletes again.
 */
async function remove(world, deleteAgent) {
  if (world.agents.size < AGENTS) return false;
  const name = anyAgent(world);
  const agent = world.agents.get(name);
  world.agents.delete(name);
  let runs = [];
  let problems = [`Not audited: ${name}`];
  const isSound = async () => {
    await world.heal();
    if (world.messages.some((message) => message.agent === name && !message.isSent)) return false;
    if (machineOf(name)) await answerEverything(world);
    runs = await world.runsOf(name);
    problems = auditAgent(world, name, agent, runs);
    return problems.length === 0;
  };
  await waitFor(`${name} to pass`, isSound, AUDIT_MS).catch(() => world.problems.push(...problems));
  countAudited(world, name, runs);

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
  return patiently(world.discord.command(name, options, { where: where.replace('/', '-') }));
}

function patiently(outcome) {
  return Promise.race([outcome.catch(() => undefined), sleep(PATIENCE_MS)]);
}

function forAgent(world, name: string, argsFor, env = {}) {
  return hailtree(world, [...(machineOf(name) ? ['--machine', machineOf(name)] : []), ...argsFor(bareId(name))], env);
}

/** Runs the real command, and says whether it succeeded. */
async function hailtree(world, args: string[], env = {}) {
  const { code, stderr } = await world.box.hailtree(args, { env });
  if (code !== 0 && (code !== 1 || !EXPECTED_COMPLAINTS.test(stderr) || /\n\s+at /.test(stderr))) {
    world.problems.push(`hailtree ${args.join(' ')} exited with ${code}: ${stderr}`);
  }
  return code === 0;
}
