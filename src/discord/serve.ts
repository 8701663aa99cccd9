import { Cell } from '../base/cell';
import type { Disposable } from '../base/disposable';
import { errorCode, errorMessage } from '../base/errors';
import type { LiveSession } from '../sessions/session';
import { watchSessions } from '../sessions/watch';
import { discordTimings } from '../setup/discord-timings';
import { linkAgent } from './agents/link';
import { Mirror } from './agents/mirror';
import { alertOfSessions } from './attention/alerts';
import { Asks } from './attention/asks';
import type { Bridge, Login } from './bridge';
import { AGENT_COMMANDS, confirmDeletion } from './commands/agents';
import { CONVERSATION_COMMANDS } from './commands/conversation';
import { resumeCommand } from './commands/resume';
import { SESSION_COMMANDS } from './commands/sessions';
import { SETUP } from './commands/setup';
import { handleInteractions } from './interactions';
import { receiveMessages } from './messages';
import { Poster } from './poster';
import { Server } from './server';

/** Puts the features to work. It awaits nothing, so every listener is there before Discord's first event. */
export function serve(login: Login): void {
  const bridge: Bridge = {
    ...login,
    poster: new Poster(login),
    server: new Server(login),
    sessions: followSessions(login),
  };
  bridge.poster.onDidLoseChannel((channelId) => bridge.server.forgetChannel(channelId));

  const mirrors = mirrorAgents(bridge);
  const asks = new Asks(bridge, (agent) => mirrors.get(agent)?.update());
  const updateAlerts = alertOfSessions(bridge, asks);
  setInterval(() => void Promise.all([asks.update(), updateAlerts()]), discordTimings(process.env).tickMs);

  const resume = resumeCommand(bridge);
  handleInteractions(
    bridge,
    [SETUP, ...AGENT_COMMANDS, ...CONVERSATION_COMMANDS, ...SESSION_COMMANDS, resume.command],
    {
      ask: (interaction, args) => asks.control(interaction, args),
      message: receiveMessages(bridge),
      delete: confirmDeletion(bridge),
      fork: resume.control,
    },
  );
  bridge.runner.on('bridge/link', (request) => void linkForEditor(bridge, request));
}

function followSessions({ config, log }: Login): Cell<LiveSession[] | undefined> {
  const sessions = new Cell<LiveSession[] | undefined>(undefined);
  const watch = (): Disposable =>
    watchSessions(
      config.value.context,
      (live) => sessions.set(live),
      (error) => log.warn(`Reading sessions failed: ${errorMessage(error)}`),
    );
  let watcher = watch();
  config.onDidChange(() => {
    watcher.dispose();
    watcher = watch();
  });
  return sessions;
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

async function linkForEditor(bridge: Bridge, { id, agent }: { id: number; agent: string }): Promise<void> {
  const outcome = await linkAgent(bridge, agent).then(
    (channelId) => ({ url: bridge.server.urlOf(channelId) }),
    (error: unknown) => ({ error: { code: errorCode(error) ?? 'discord-no-channel', message: errorMessage(error) } }),
  );
  await bridge.runner.call('bridge/linked', { id, ...outcome });
}
