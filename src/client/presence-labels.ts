import type { Whereabouts } from '../api/attention';
import type { AwayMode } from '../sessions/config';

export const AWAY_CHOICES: { away: AwayMode; meaning: string }[] = [
  { away: 'auto', meaning: 'Go by my windows and terminals' },
  { away: 'on', meaning: 'I am away' },
  { away: 'off', meaning: 'I am at the desk' },
];

export function whereaboutsText({ away, isAway }: Whereabouts): string {
  if (away === 'on') return 'You count as away until you set this back to auto, also while you type on the machine.';
  if (away === 'off') return 'You count as at the desk until you set this back to auto, so no alert follows you.';
  return `Hailtree goes by your windows and terminals. Just now you count as ${isAway ? 'away' : 'at the desk'}.`;
}
