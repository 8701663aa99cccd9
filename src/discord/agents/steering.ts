import { ButtonStyle } from 'discord.js';
import type { Run } from '../../api/agents';
import { HailtreeError } from '../../base/errors';
import type { Bridge } from '../bridge';
import type { Control } from '../interactions';
import { button, type Post, row } from '../post';
import { timeAgo } from '../text/time';

/** What keeps an agent's queued messages waiting: a turn that they could join, or something else. */
export interface Delay {
  kind: 'turn' | 'hold';
  /** When the usage limit resets, if that is what holds them. */
  until?: string | null;
}

export const TAKEN_UP: Post = { content: '-# ↪️ Taken up by the running turn.', isSilent: true };

export function withdrawnPost({ continues }: Run): Post {
  return { content: `-# 🚫 Withdrawn${continues ? ': the paused work does not go on' : ''}.`, isSilent: true };
}

/** The note under a message that waits. It stays the same between two turns, or each turn would edit every note. */
export function queuedPost(run: Run, delay: Delay | undefined): Post {
  const { runId, now, key, origin } = run;
  // A run from Discord without a key is `/compact` or the rest of a paused run, and neither can join a turn.
  const mayJoin = origin === 'discord' && delay?.kind !== 'hold' && !now && key !== null;
  const buttons = [
    ...(mayJoin ? [button('Send now', ButtonStyle.Primary, 'queued', 'now', runId)] : []),
    button('Withdraw', ButtonStyle.Secondary, 'queued', 'withdraw', runId),
  ];
  return { content: `-# ⏳ ${queuedState(run, delay)}`, rows: [row(...buttons)], isSilent: true };
}

function queuedState({ now, continues }: Run, delay: Delay | undefined): string {
  if (continues)
    return delay?.until ? `The paused work goes on ${timeAgo(delay.until)}.` : 'The paused work is queued.';
  return now && delay?.kind !== 'hold' ? 'The running turn takes this up at its next step.' : 'Queued.';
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
