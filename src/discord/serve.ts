import { errorCode, errorMessage, HailtreeError } from '../base/errors';
import { linkAgent } from './agents/link';
import { Mirror } from './agents/mirror';
import { setupControl } from './agents/setup-view';
import { queuedControl } from './agents/steering';
import { alertOfSessions } from './attention/alerts';
import { Asks } from './attention/asks';
import { followAttention } from './attention/follow';
import type { Login } from './bot';
import type { Bridge } from './bridge';
import { COMMANDS } from './commands';
import { confirmDeletion } from './commands/agents';
import { resumeCommand } from './commands/resume';
import { handleInteractions } from './interactions';
import { warnOfLimits } from './limits';
import { receiveMessages } from './messages';
import { Poster } from './poster';
import { replyControl } from './replies/control';
import { reportQueuedReplies } from './replies/queue';
import { openScheduleControl, scheduleControl } from './schedules/control';
import { Server } from './server';
import { mergeControl } from './work/merge';
import { reportCutOffTasks, taskControl } from './work/task';
import { undoControl } from './work/undo';

/** Puts the features to work. It awaits nothing, so every listener is there before Discord's first event. */
export function serve(login: Login): void {
  const bridge: Bridge = {
    ...login,
    poster: new Poster(login),
    server: new Server(login),
    ...followAttention(login),
  };
  bridge.poster.onDidLoseChannel((channelId) => bridge.server.forgetChannel(channelId));

  const mirrors = mirrorAgents(bridge);
  const asks = new Asks(bridge, (agent) => mirrors.get(agent)?.update());
  const updateAlerts = alertOfSessions(bridge);
  const { sessions, due, machines, server, poster } = bridge;
  for (const onDidChange of [
    sessions.onDidChange,
    due.onDidChange,
    machines.onDidChange,
    server.onDidChange,
    poster.onDidChangeAccess,
  ]) {
    onDidChange(() => void Promise.all([asks.update(), updateAlerts()]));
  }

  reportQueuedReplies(bridge);
  reportCutOffTasks(bridge);
  warnOfLimits(bridge);

  const resume = resumeCommand(bridge);
  handleInteractions(bridge, [...COMMANDS, resume.command], {
    ask: (interaction, args) => asks.control(interaction, args),
    message: receiveMessages(bridge),
    delete: confirmDeletion(bridge),
    reply: replyControl(bridge),
    task: taskControl(bridge),
    setup: setupControl(bridge),
    queued: queuedControl(bridge),
    merge: mergeControl(bridge),
    undo: undoControl(bridge),
    schedule: scheduleControl(bridge),
    'open-schedule': openScheduleControl(bridge),
    ...resume.controls,
  });
  bridge.runner.events.answer('bridge/link', ({ agent }) => linkForEditor(bridge, agent));
}

/** Keeps a mirror for each agent that has a channel. */
function mirrorAgents(bridge: Bridge): Map<string, Mirror> {
  const mirrors = new Map<string, Mirror>();
  const update = (): void => {
    for (const [name, mirror] of mirrors) {
      if (bridge.server.channelOf(name) === mirror.link.channelId) continue;
      mirror.dispose();
      mirrors.delete(name);
    }
    for (const [name, link] of bridge.records.all('link')) {
      if (!mirrors.has(name)) mirrors.set(name, new Mirror(bridge, name, link));
    }
  };
  update();
  bridge.server.onDidChange(update);
  return mirrors;
}

async function linkForEditor(bridge: Bridge, agent: string): Promise<{ url: string }> {
  try {
    return { url: bridge.server.urlOf(await linkAgent(bridge, agent)) };
  } catch (error) {
    throw new HailtreeError(errorCode(error) ?? 'discord-no-channel', errorMessage(error));
  }
}
