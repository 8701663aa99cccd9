import { ButtonStyle } from 'discord.js';
import { errorCode, HailtreeError } from '../../base/errors';
import { formatAge } from '../../conversation/labels';
import { HistoryClient } from '../../history/client';
import { nameFor } from '../agents/link';
import { placeNames } from '../attention/describe';
import { type Bridge, mayShow } from '../bridge';
import { type Control, replyOf } from '../interactions';
import { button, row } from '../post';
import { announce } from './agents';
import { type Choice, chosen, type Command } from './command';

/** `/resume`, and the button with which it offers to fork a session that is still live. */
export function resumeCommand(bridge: Bridge): { command: Command; control: Control } {
  const { runner, config, server } = bridge;
  const history = new HistoryClient(() => config.value.context);
  config.onDidChange(() => history.dispose());

  /** The past sessions in folders that the user agreed to, less those that are an agent's already. */
  async function choices(): Promise<(Choice & { cwd: string | null })[]> {
    const [within, agents] = await Promise.all([runner.call('folder/trusted'), runner.call('agent/list')]);
    if (within.length === 0) return [];
    await history.call('refresh');
    const sessions = await history.call('sessions', { within });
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
        suggest: choices,
      },
      { name: 'name', description: "The agent's name; without one, it is named after the folder" },
    ],
    async run(_, { options }) {
      server.requireGuild();
      const session = chosen(await choices(), options.getString('session', true));
      if (!session) {
        throw new HailtreeError(
          'session-not-found',
          'No past session matches that. Discord offers only those in folders that you agreed to in the editor or the shell.',
        );
      }
      const name = options.getString('name') ?? nameFor(session.cwd, session.value);
      try {
        return await announce(bridge, (await runner.call('agent/create', { name, fromSession: session.value })).name);
      } catch (error) {
        if (errorCode(error) !== 'session-live') throw error;
        return {
          content:
            'That session is still running, so it cannot be taken over. A fork goes on from a copy of its conversation.',
          rows: [row(button('Fork it', ButtonStyle.Primary, 'fork', session.value, name.slice(0, 50)))],
        };
      }
    },
  };

  const control: Control = async (interaction, [fromSession, ...name]) => {
    await interaction.deferUpdate();
    const agent = await runner.call('agent/create', { name: name.join(':'), fromSession, fork: true });
    await interaction.editReply(replyOf({ content: await announce(bridge, agent.name) }));
  };
  return { command, control };
}
