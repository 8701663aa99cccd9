import { ButtonStyle, MessageFlags } from 'discord.js';
import { errorCode, HailtreeError } from '../../base/errors';
import { isSessionId } from '../../claude/config-dir';
import { formatAge } from '../../conversation/labels';
import { bareId, machineOf, machineOfPath } from '../../conversation/machines';
import { PastSessions } from '../../history/past-sessions';
import { nameFor } from '../agents/link';
import { placeNames } from '../attention/describe';
import { type Bridge, mayShow } from '../bridge';
import { type Control, replyOf } from '../interactions';
import { button, type Post, row } from '../post';
import { announce } from './agents';
import { type Choice, chosen, type Command } from './command';

/** Discord waits three seconds for suggestions, and their way there and back takes some of that. */
const SUGGEST_MS = 1800;

/** `/resume`, the Resume button, and the one with which both offer to fork a session that is still live. */
export function resumeCommand(bridge: Bridge): { command: Command; controls: Record<'resume' | 'fork', Control> } {
  const { runner, config, server } = bridge;
  const history = new PastSessions(() => config.value.context);
  config.onDidChange(() => history.dispose());

  /** The past sessions in folders that the user agreed to, less those that are an agent's already. */
  async function choices(withinMs?: number): Promise<(Choice & { cwd: string | null })[]> {
    const [trusted, agents] = await Promise.all([runner.call('folder/trusted'), runner.call('agent/list')]);
    const within = trusted.filter((folder) => !machineOfPath(folder));
    if (within.length === 0) return [];
    const sessions = await (withinMs ? history.soFar({ within }, withinMs) : history.all({ within }));
    return sessions
      .filter(({ sessionId }) => !agents.some((agent) => agent.sessionId === sessionId))
      .map(({ sessionId, title, cwd, branch, modified }) => {
        const age = `${formatAge(Date.now() - Date.parse(modified))} ago`;
        const label = (mayShow(bridge, 'transcript') && title) || sessionId.slice(0, 8);
        return { cwd, value: sessionId, name: [...placeNames({ cwd, branch }), age, label].join(' · ') };
      });
  }

  const command: Command = {
    name: 'resume',
    description: 'Continue a past session as an agent with a channel',
    options: [
      {
        name: 'session',
        description: 'A session in a folder that you agreed to on the machine',
        required: true,
        suggest: () => choices(SUGGEST_MS),
      },
      { name: 'name', description: "The agent's name; without one, it is named after the folder" },
    ],
    run: (_, { options }) => resume(options.getString('session', true), options.getString('name')),
  };

  async function resume(typed: string, chosenName: string | null): Promise<Post> {
    server.requireGuild();
    // Another machine's history is not searched from here. Its runner checks the folder.
    const isElsewhere = machineOf(typed) && isSessionId(bareId(typed));
    const session = isElsewhere ? { value: typed, cwd: null } : chosen(await choices(), typed);
    if (!session) {
      const owner = (await runner.call('agent/list')).find(({ sessionId }) => sessionId === typed);
      if (owner) return { content: await announce(bridge, owner.name) };
      const fault = isSessionId(typed) ? 'That session cannot be resumed from here.' : 'No past session matches that.';
      const rule =
        'Discord offers only those in folders that you agreed to on the machine, as with "Hailtree: Trust Folder for Agents".';
      throw new HailtreeError('session-not-found', `${fault} ${rule}`);
    }
    const name = chosenName ?? nameFor(session.cwd, session.value);
    try {
      const agent = await runner.call('agent/create', { name, fromSession: session.value });
      return { content: await announce(bridge, agent.name) };
    } catch (error) {
      if (errorCode(error) !== 'session-live') throw error;
      return {
        content:
          'That session is still running, so it cannot be taken over. A fork goes on from a copy of its conversation.',
        rows: [row(button('Fork it', ButtonStyle.Primary, 'fork', session.value, name.slice(0, 32)))],
      };
    }
  }

  const resumeButton: Control = async (interaction, [sessionId = '']) => {
    await interaction.deferReply({ flags: MessageFlags.Ephemeral });
    await interaction.editReply(replyOf(await resume(sessionId, null)));
  };

  const fork: Control = async (interaction, [fromSession, ...name]) => {
    await interaction.deferUpdate();
    const agent = await runner.call('agent/create', { name: name.join(':'), fromSession, fork: true });
    await interaction.editReply(replyOf({ content: await announce(bridge, agent.name) }));
  };
  return { command, controls: { resume: resumeButton, fork } };
}
