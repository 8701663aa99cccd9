import { ButtonStyle, MessageFlags } from 'discord.js';
import type { Undo } from '../../api/agents';
import { errorCode, HailtreeError } from '../../base/errors';
import { undoText } from '../../client/work-labels';
import { revealOnOneLine } from '../../conversation/safe-text';
import { type Bridge, mayShow } from '../bridge';
import { type Command, workerHere } from '../commands/command';
import { type Control, oncePerMessage, replyOf } from '../interactions';
import { BULLET, button, plainPost, type Post, row, withText } from '../post';

export const UNDO: Command = {
  name: 'undo',
  description: "Take back the last turn of this channel's agent, with its edits; it lists them first",
  isPublic: true,
  run: async (bridge, interaction) => plan(bridge, await workerHere(bridge, interaction)),
};

/** The buttons under `/undo`. Their channel names the agent, and the digest in their id what was listed. */
export function undoControl(bridge: Bridge): Control {
  return oncePerMessage(async (interaction, [confirmed]) => {
    if (!confirmed) return void (await interaction.editReply(replyOf({ content: '-# Cancelled.' })));
    const name = await workerHere(bridge, interaction);
    let undo: Undo;
    try {
      undo = await bridge.runner.call('agent/undo', { name, confirmed });
    } catch (error) {
      if (errorCode(error) !== 'undo-changed') throw error;
      const lead = '⚠️ Nothing was undone, since that list no longer held. This is the new one.\n';
      return void (await interaction.editReply(replyOf(await plan(bridge, name, lead))));
    }
    const attached = undo.attachments.map((file) => `\nIt came with ${revealOnOneLine(file)}.`).join('');
    await interaction.editReply(replyOf(plainPost(undoText(undo, { bullet: BULLET }) + attached, 'undo.txt')));
    if (undo.prompt) {
      const post = withText('The message, to change and send again:', undo.prompt, 'prompt.txt');
      await interaction.followUp({ ...replyOf(post), flags: MessageFlags.SuppressEmbeds });
    }
  });
}

async function plan(bridge: Bridge, name: string, lead = ''): Promise<Post> {
  const undo = await bridge.runner.call('agent/undo', { name, dryRun: true });
  if (!mayShow(bridge, 'transcript') && !(await isOwnTurn(bridge, undo))) {
    throw new HailtreeError(
      'discord-not-shared',
      'The last turn began elsewhere, as in a terminal, and terminal sessions are not shared with Discord. Undo it in the editor or the shell.',
    );
  }
  return {
    ...plainPost(lead + undoText(undo, { isPlan: true, bullet: BULLET }), 'undo.txt'),
    rows: [
      row(button('Undo', ButtonStyle.Danger, 'undo', undo.digest), button('Cancel', ButtonStyle.Secondary, 'undo')),
    ],
  };
}

/** A message of an agent's own has its run's id. The conversation also holds what was typed in a terminal. */
async function isOwnTurn({ runner }: Bridge, { from }: Undo): Promise<boolean> {
  try {
    await runner.call('run/get', { runId: from });
    return true;
  } catch (error) {
    if (errorCode(error) !== 'run-not-found') throw error;
    return false;
  }
}
