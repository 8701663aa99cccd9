import { MessageFlags } from 'discord.js';
import type { Schedule } from '../../api/schedules';
import { HailtreeError } from '../../base/errors';
import type { Bridge } from '../bridge';
import { type Control, oncePerMessage, replyOf } from '../interactions';
import type { Post } from '../post';
import { whereItAnswers } from './command';
import { gonePost, schedulePost } from './posts';

/** The buttons under a schedule, whose message then shows what has become of it. */
export function scheduleControl(bridge: Bridge): Control {
  return oncePerMessage(async (interaction, [action, id = '']) => {
    await interaction.editReply(replyOf(await act(bridge, action, id, interaction.channelId)));
  });
}

/** A choice in a list, and Resume under a failure. Both show the schedule in a new message. */
export function openScheduleControl(bridge: Bridge): Control {
  return async (interaction, [action, id = '']) => {
    const isPrivate = interaction.message?.flags.has(MessageFlags.Ephemeral);
    await interaction.deferReply({ flags: isPrivate ? MessageFlags.Ephemeral : undefined });
    const chosen = interaction.isStringSelectMenu() ? (interaction.values[0] ?? '') : id;
    await interaction.editReply(replyOf(await act(bridge, action, chosen, interaction.channelId)));
  };
}

async function act(bridge: Bridge, action: string | undefined, id: string, here: string | null): Promise<Post> {
  const { runner } = bridge;
  const schedule = await find(bridge, id);
  if (!schedule) {
    const message = 'That schedule has been removed, or has had its one run. /schedule lists those that are left.';
    throw new HailtreeError('schedule-not-found', message);
  }
  switch (action) {
    case 'pause':
      return schedulePost(await runner.call('schedule/pause', { id }));
    case 'resume':
      return schedulePost(await runner.call('schedule/resume', { id }), 'Resumed.');
    case 'remove':
      return gonePost(await runner.call('schedule/remove', { id }), '🗑️ The schedule is removed.');
    case 'run': {
      await runner.call('schedule/run', { id });
      const sent = `▶️ Sent to the agent.${whereItAnswers(bridge, schedule.agent, here)}`;
      const after = await find(bridge, id);
      return after ? schedulePost(after, sent) : gonePost(schedule, `${sent} That was the schedule's one run.`);
    }
    default:
      return schedulePost(schedule);
  }
}

async function find({ runner }: Bridge, id: string): Promise<Schedule | undefined> {
  return (await runner.call('schedule/list')).find((schedule) => schedule.id === id);
}
