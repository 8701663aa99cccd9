import { ButtonStyle } from 'discord.js';
import type { Run } from '../../api/agents';
import { HailtreeError } from '../../base/errors';
import type { Bridge } from '../bridge';
import type { Control } from '../interactions';
import { button, type Post, row } from '../post';

/** What keeps an agent's queued messages waiting: a turn that they could join, or something else. */
export type Delay = 'turn' | 'hold';

export const TAKEN_UP: Post = { content: '-# ↪️ Taken up by the running turn.', isSilent: true };
export const WITHDRAWN: Post = { content: '-# 🚫 Withdrawn.', isSilent: true };

/** The note under a message that waits. It stays the same between two turns, or each turn would edit every note. */
export function queuedPost({ runId, now, key }: Run, delay: Delay | undefined): Post {
  // A run from Discord without a key is `/compact`, which cannot join a turn.
  const mayJoin = delay !== 'hold' && !now && key !== null;
  const buttons = [
    ...(mayJoin ? [button('Send now', ButtonStyle.Primary, 'queued', 'now', runId)] : []),
    button('Withdraw', ButtonStyle.Secondary, 'queued', 'withdraw', runId),
  ];
  const state = now && delay !== 'hold' ? 'The running turn takes this up at its next step.' : 'Queued.';
  return { content: `-# ⏳ ${state}`, rows: [row(...buttons)], isSilent: true };
}

/** The buttons of that note. The run's view changes the note afterwards. */
export function queuedControl({ runner }: Bridge): Control {
  return async (interaction, [action, runId = '']) => {
    await interaction.deferUpdate();
    const before = await runner.call('run/get', { runId });
    if (before.status !== 'queued') throw tooLate(before);
    if (action === 'now') return void (await runner.call('run/steer', { runId }));
    const after = await runner.call('run/stop', { runId, onlyIfQueued: true });
    // A run that the turn has just taken up may not say so yet.
    if (after.startedAt || after.status !== 'stopped') throw tooLate(after);
  };
}

function tooLate({ startedAt, endedAt }: Run): HailtreeError {
  const state = endedAt && !startedAt ? 'no longer waits' : 'has been taken up already';
  return new HailtreeError('run-not-queued', `That message ${state}.${endedAt ? '' : ' /stop ends the turn.'}`);
}
