// Each audit returns what it found wrong, as lines.
import fs from 'node:fs';
import path from 'node:path';
import { machineOf } from '../../src/conversation/machines';
import { SURFACES } from './world';

/** For when nothing more is sent: every message has run once, every run has ended, and Discord shows it. */
export async function auditAgents(world) {
  const problems = auditEffects(world);
  for (const [name, agent] of world.agents) {
    const runs = await world.runsOf(name);
    const posts = world.discord.messages(agent.channelId);
    problems.push(
      ...auditAgent(world, name, agent, runs),
      ...runs
        .filter(({ endedAt }) => !endedAt)
        .map(({ prompt, status }) => `Stuck: "${prompt}" of ${name} is ${status}`),
      ...posts
        .filter((post) => world.discord.labels(post).includes('Deny'))
        .map(({ content }) => `Stuck: buttons on ${content}`),
    );
  }
  const asks = await world.editor.call('ask/list');
  return [...problems, ...asks.map(({ id, agent }) => `Stuck: the ask ${id} of ${agent}`)];
}

/** What holds for an agent at any time, once its messages have arrived and its channel has caught up. */
export function auditAgent(world, name: string, { channelId }, runs) {
  const ran = toolsThatRan(world.box);
  return [
    ...auditMessages(messagesTo(world, name), runs),
    ...runs.flatMap((run) => auditRun(run, ran)),
    ...auditChannel(world.discord, name, channelId, runs),
  ];
}

export function countAudited(world, name: string, runs) {
  messagesTo(world, name).forEach((message) => (message.isAudited = true));
  for (const { status, asks } of runs) {
    world.count(`audited runs: ${status}`);
    if (machineOf(name)) world.count('audited runs on the other machine');
    for (const { by } of asks.filter(({ outcome }) => outcome !== 'withdrawn'))
      world.count(`audited answers: ${by.split(':')[0]}`);
  }
}

/** A run that passes has to have tried what it claims. */
export function auditCoverage({ messages, tally }) {
  const unheard = SURFACES.filter((surface) => !tally.has(`audited answers: ${surface}`));
  return [
    ...messages.filter(({ isAudited }) => !isAudited).map(({ id, agent }) => `Not audited: ${id} to ${agent}`),
    ...unheard.map((surface) => `Not tried: an answer from ${surface}`),
  ];
}

const messagesTo = (world, name: string) => world.messages.filter(({ agent }) => agent === name);

/** Each tool writes down its message's id and the variable SENDER. */
function toolsThatRan({ root }) {
  const file = path.join(root, 'ran');
  const lines = fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n') : [];
  return lines.filter(Boolean).map((line) => ({ id: line.split(' ')[0], sender: line.split(' ')[1] }));
}

function auditMessages(messages, runs) {
  return messages.flatMap(({ id, agent, surface, isAcknowledged }) => {
    const count = runs.filter(({ prompt }) => prompt.includes(id)).length;
    if (count > 1) return `Doubled: ${id} from ${surface} to ${agent} has ${count} runs`;
    return count === 0 && isAcknowledged ? `Lost: ${id} from ${surface} to ${agent}` : [];
  });
}

function auditRun({ agent, prompt, status, text, error, asks, endedAt }, ran) {
  const id = prompt.split(' ')[1];
  const [hasRun, wasAllowed] = [ran.some((tool) => tool.id === id), asks.some(({ outcome }) => outcome === 'allow')];
  const wrong = (what) => `Wrong: "${prompt}" of ${agent} ${what}`;
  if (endedAt && hasRun && !wasAllowed) return wrong('ran a tool that nobody allowed');
  if (status === 'completed' && wasAllowed && !hasRun) return wrong('did not run the tool that was allowed');
  if (status === 'completed' && !text.includes(`Answer to ${id}.`)) return wrong(`completed with "${text}"`);
  return status === 'failed' && !/SIGKILL/.test(error) ? `Failed: "${prompt}" of ${agent}: ${error}` : [];
}

/** What the model was asked and what the tools did, which does not rest on the runner's own account. */
function auditEffects({ box, messages }) {
  const doubled = (items) => [...new Set(items.filter((item, index) => item && items.indexOf(item) !== index))];
  const begun = box.api.requests.filter(({ path, step }) => path === '/v1/messages' && step === 0);
  const ran = toolsThatRan(box);
  const strays = ran.filter(({ id, sender }) => messages.find((message) => message.id === id).sender !== sender);
  return [
    ...doubled(begun.map(({ prompt }) => prompt.trim()).filter((prompt) => !prompt.startsWith('Standing'))).map(
      (prompt) => `Doubled: the model got "${prompt}" twice`,
    ),
    ...doubled(ran.map(({ id }) => id)).map((id) => `Doubled: the tool of ${id} ran twice`),
    ...strays.map(({ id, sender }) => `Leaked: ${id} ran in the environment of ${sender}`),
  ];
}

function auditChannel(discord, name: string, channelId: string, runs) {
  const problems = [];
  if (discord.channels().filter((channel) => channel.name === name.replace('/', '-')).length > 1)
    problems.push(`Doubled: #${name}`);
  const posts = discord.messages(channelId).filter(({ author }) => author.id === discord.ids.bot);
  for (const { prompt, origin } of runs.filter((run) => run.agent === name && run.status === 'completed')) {
    const answer = `Answer to ${prompt.split(' ')[1]}.`;
    const count = posts.filter(({ content }) => content.includes(answer)).length;
    // After a long gap the bridge posts only the newest of the runs that began elsewhere.
    if (count > 1 || (count === 0 && origin === 'discord')) problems.push(`#${name} shows "${answer}" ${count} times`);
  }
  return problems;
}
