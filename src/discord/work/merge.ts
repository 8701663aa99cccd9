import { ButtonStyle, MessageFlags } from 'discord.js';
import type { Merge } from '../../api/merge';
import { errorCode } from '../../base/errors';
import { isObstructed, mergeText } from '../../client/work-labels';
import { revealOnOneLine } from '../../conversation/safe-text';
import { CATCH_UP_KEY } from '../agents/incoming';
import type { Bridge } from '../bridge';
import { deletionQuestion } from '../commands/agents';
import { agentHere, type Command, workerHere } from '../commands/command';
import { type Control, type ControlInteraction, oncePerMessage, replyOf } from '../interactions';
import { BULLET, button, plainPost, type Post, row } from '../post';

export const MERGE: Command = {
  name: 'merge',
  description: "Merge the work of this channel's agent into its target branch; it lists that first",
  isPublic: true,
  run: async (bridge, interaction) => plan(bridge, await workerHere(bridge, interaction)),
};

/** The buttons under `/merge`. Their channel names the agent, and the digest in their id what was listed. */
export function mergeControl(bridge: Bridge): Control {
  const decide = oncePerMessage(async (interaction, [action, confirmed = '']) => {
    await interaction.editReply(replyOf(await act(bridge, interaction, action, confirmed)));
  });
  return async (interaction, args) => {
    if (args[0] !== 'delete') return decide(interaction, args);
    await interaction.deferReply({ flags: MessageFlags.Ephemeral });
    await interaction.editReply(replyOf(await deletionQuestion(bridge, agentHere(bridge, interaction))));
  };
}

async function act(
  bridge: Bridge,
  interaction: ControlInteraction,
  action: string | undefined,
  confirmed: string,
): Promise<Post> {
  if (action === 'cancel') return { content: '-# Cancelled.' };
  const name = await workerHere(bridge, interaction);
  if (action === 'catch-up') {
    await bridge.runner.call('agent/catch-up', { name, key: CATCH_UP_KEY + interaction.id });
    const content = `**${name}** is asked to bring its branch up to date. When it has finished, check again.`;
    return { content, rows: [row(checkButton())] };
  }
  if (action !== 'merge' && action !== 'squash') return plan(bridge, name);

  const squash = action === 'squash';
  try {
    return mergePost(await bridge.runner.call('agent/merge', { name, squash, confirmed }), { squash });
  } catch (error) {
    if (errorCode(error) !== 'merge-changed') throw error;
    return plan(bridge, name, '⚠️ That list no longer held, so the button did nothing. This is how things stand now.');
  }
}

async function plan({ runner }: Bridge, name: string, lead?: string): Promise<Post> {
  return mergePost(await runner.call('agent/merge', { name, dryRun: true }), { lead });
}

function mergePost(merge: Merge, { lead = '', squash = false }): Post {
  const post = (buttons: ReturnType<typeof button>[], note = ''): Post => ({
    ...plainPost([lead, mergeText(merge, { squash, bullet: BULLET }), note].filter(Boolean).join('\n'), 'merge.txt'),
    rows: [row(...buttons)],
  });
  const cancel = button('Cancel', ButtonStyle.Secondary, 'merge', 'cancel');
  if (isObstructed(merge)) {
    return post([button('Have it update its branch', ButtonStyle.Primary, 'merge', 'catch-up'), checkButton(), cancel]);
  }
  if (merge.merged || merge.files.length === 0) {
    return post([button('Delete the agent…', ButtonStyle.Secondary, 'merge', 'delete')]);
  }
  return post(
    [
      button('Merge', ButtonStyle.Success, 'merge', 'merge', merge.digest),
      button('Squash', ButtonStyle.Primary, 'merge', 'squash', merge.digest),
      cancel,
    ],
    `Commit message: ${revealOnOneLine(merge.message)}`,
  );
}

function checkButton(): ReturnType<typeof button> {
  return button('Check again', ButtonStyle.Secondary, 'merge', 'check');
}
