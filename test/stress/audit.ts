// Each audit returns what it found wrong, as lines.
import fs from 'node:fs';
import path from 'node:path';
import { isAlive, startTime } from '../support/processes';
import { waitFor } from '../support/wait';

/** For when nothing more is sent: every message has run once, every run has ended, and Discord shows it. */
export async function auditAgents(world) {
  const runs = await world.allRuns();
  const messages = world.messages.filter(({ agent }) => world.agents.has(agent));
  const asks = await world.editor.call('ask/list');
  return [
    ...auditMessages(messages, runs),
    ...auditEffects(world),
    ...runs.flatMap(auditRun),
    ...asks.map(({ id, agent }) => `Stuck: the ask ${id} of ${agent}`),
    ...[...world.agents].flatMap(([name, { channelId }]) => auditChannel(world.discord, name, channelId, runs)),
  ];
}

export function auditMessages(messages, runs) {
  return messages.flatMap(({ id, agent, surface, isAcknowledged }) => {
    const count = runs.filter(({ prompt }) => prompt.includes(id)).length;
    if (count > 1) return `Doubled: ${id} from ${surface} to ${agent} has ${count} runs`;
    return count === 0 && isAcknowledged ? `Lost: ${id} from ${surface} to ${agent}` : [];
  });
}

function auditRun({ agent, prompt, status, text, error }) {
  if (status === 'queued' || status === 'running') return `Stuck: "${prompt}" of ${agent} is ${status}`;
  if (status === 'completed' && !text.includes(`Answer to ${prompt.split(' ')[1]}.`))
    return `Wrong: "${prompt}" of ${agent} completed with "${text}"`;
  return status === 'failed' && !/SIGKILL/.test(error) ? `Failed: "${prompt}" of ${agent}: ${error}` : [];
}

/** What the model was asked and what the tools did, which does not rest on the runner's own account. */
function auditEffects({ box }) {
  const doubled = (items) => new Set(items.filter((item, index) => item && items.indexOf(item) !== index));
  const begun = box.api.requests.filter(({ path, step }) => path === '/v1/messages' && step === 0);
  const ran = path.join(box.root, 'ran');
  const tools = fs.existsSync(ran) ? fs.readFileSync(ran, 'utf8').split('\n') : [];
  return [
    ...[...doubled(begun.map(({ prompt }) => prompt.trim()))].map(
      (prompt) => `Doubled: the model got "${prompt}" twice`,
    ),
    ...[...doubled(tools)].map((id) => `Doubled: the tool of ${id} ran twice`),
  ];
}

function auditChannel(discord, name: string, channelId: string, runs) {
  const problems = [];
  if (discord.channels().filter((channel) => channel.name === name).length > 1) problems.push(`Doubled: #${name}`);
  const posts = discord.messages(channelId).filter(({ author }) => author.id === discord.ids.bot);
  for (const post of posts) {
    if (discord.labels(post).includes('Allow')) problems.push(`Stuck: buttons in #${name} on ${post.content}`);
  }
  for (const { prompt, origin } of runs.filter((run) => run.agent === name && run.status === 'completed')) {
    const answer = `Answer to ${prompt.split(' ')[1]}.`;
    const count = posts.filter(({ content }) => content.includes(answer)).length;
    // After a long gap the bridge posts only the newest of the runs that began elsewhere.
    if (count > 1 || (count === 0 && origin === 'discord')) problems.push(`#${name} shows "${answer}" ${count} times`);
  }
  return problems;
}

/** Stops the runner as a user would, and looks for what it and its predecessors left behind. */
export async function auditLeftovers(world) {
  const { box } = world;
  world.noteProcesses();
  world.editor.dispose();
  await box.json(['runner', 'stop']);
  const living = () => [...world.processes].filter(([pid, start]) => isAlive(pid) && startTime(pid) === start);
  await waitFor('the processes to end', () => living().length === 0, 15_000).catch(() => undefined);

  const files = fs.readdirSync(box.paths.home, { recursive: true });
  const isLeft = (file) => {
    const owner = /\bagent-\d+\b/.exec(file)?.[0];
    return owner ? !world.agents.has(owner) : /\.(tmp|sock)$|^versions\/\.|^run\/.*\.json$/.test(file);
  };
  const logs = ['runner.log', 'bridge.log'].map((name) => fs.readFileSync(path.join(box.paths.logs, name), 'utf8'));
  return [
    ...living().map(([pid]) => `Left: the process ${pid}, ${fs.readFileSync(`/proc/${pid}/comm`, 'utf8').trim()}`),
    ...files.filter(isLeft).map((file) => `Left: ${file}`),
    ...(logs.join('').match(/^.*\b(TypeError|RangeError|ReferenceError)\b.*$/gm) ?? []).map(
      (line) => `Logged: ${line}`,
    ),
  ];
}
