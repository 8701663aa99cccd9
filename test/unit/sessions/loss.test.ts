import assert from 'node:assert/strict';
import { timeOfLoss } from '../../../src/runner/restore/verdict';

const END = Date.parse('2026-01-01T12:00:00Z');
const MINUTE = 60_000;
const time = (offset) => new Date(END + offset).toISOString();
const seen = (watch, seenAt, hasEnded = false) => ({
  sighting: { watch, seenAt: time(seenAt), endedAt: hasEnded ? time(seenAt) : null },
});
const noted = (wasSignalled, at = 50) => ({ ending: { wasSignalled, at: END + at } });
const remains = (facts) => ({ writtenAt: END, isOrderly: true, typedExit: false, ...facts });

describe('whether a session was lost', () => {
  const CASES = {
    'killed outright': [true, { isOrderly: false, killedSeenAt: END - MINUTE }],
    'resumed, and killed before it wrote anything': [true, { killedSeenAt: END + MINUTE, ...noted(false) }],
    'killed, resumed and left': [false, { killedSeenAt: END - MINUTE, ...noted(false) }],
    'signalled, says the hook': [true, noted(true)],
    'left just as the runner was signalled, says the hook': [false, { ...noted(false), ...seen('signal', 0) }],
    'signalled long ago, and since used with no hook': [false, noted(true, -MINUTE)],
    'watched by a runner that crashed': [true, seen('on', -500 * MINUTE)],
    'watched by a runner that was signalled': [true, seen('signal', -1000)],
    'left an hour after that signal': [false, seen('signal', -60 * MINUTE)],
    'left with /exit at that signal': [false, { ...seen('signal', 0), typedExit: true }],
    'seen to end alone': [false, seen(null, 0, true)],
    'ended unseen, alone': [false, seen(null, -10 * MINUTE)],
    'ended in the same instant as another': [true, seen(null, 0, true), { other: { writtenAt: END + 80 } }],
    'ended two seconds before another': [false, seen(null, 0, true), { other: { writtenAt: END + 2000 } }],
    'ended unseen, just before the machine started': [true, seen(null, -10 * MINUTE), { bootedAt: END + MINUTE }],
    'ended unseen, a day before the machine started': [
      false,
      seen(null, -10 * MINUTE),
      { bootedAt: END + 1440 * MINUTE },
    ],
  };
  for (const [name, [isLost, facts, { other, bootedAt = 0 } = {}]] of Object.entries(CASES)) {
    it(`is ${isLost ? 'yes' : 'no'} if it was ${name}`, () => {
      const own = remains(facts);
      assert.equal(timeOfLoss(own, other ? [own, remains(other)] : [own], bootedAt) !== undefined, isLost);
    });
  }
});
