import assert from 'node:assert/strict';
import fc from 'fast-check';
import { followClears, matchTranscripts } from '../../../src/sessions/matching';

const SECOND = 1000;
const process = (pid, started, fields = {}) => ({ pid, startedAt: started * SECOND, ...fields });
const transcript = (sessionId, began, active, followsClear = false) => ({
  sessionId,
  beganAt: began * SECOND,
  activeAt: active * SECOND,
  writtenAt: active * SECOND,
  followsClear,
});
const named = (matches) => Object.fromEntries([...matches].map(([pid, { sessionId }]) => [pid, sessionId]));

describe('matching processes to transcripts', () => {
  const check = (name, processes, transcripts, expected) =>
    it(name, () => assert.deepEqual(named(matchTranscripts(processes, transcripts)), expected));
  const TWO = [process(1, 10), process(2, 20)];

  check('goes by when each began, not by which wrote last', TWO, [transcript('a', 11, 99), transcript('b', 21, 22)], {
    1: 'a',
    2: 'b',
  });
  check('leaves a fresh process without one', TWO, [transcript('a', 11, 99)], { 1: 'a' });
  check('gives a resumed one that is older than its process', [process(1, 10)], [transcript('a', 1, 11)], { 1: 'a' });
  check('gives none that was last written before the start', [process(1, 10)], [transcript('a', 1, 9)], {});
  check(
    'passes over a session that came and went',
    [process(1, 10)],
    [transcript('a', 11, 99), transcript('b', 20, 30)],
    { 1: 'a' },
  );
  check(
    'believes the command line',
    [process(1, 10, { sessionId: 'b' }), process(2, 20)],
    [transcript('a', 21, 30), transcript('b', 22, 30)],
    { 1: 'b', 2: 'a' },
  );
  check(
    'follows /clear in the process that was in use',
    TWO,
    [transcript('a', 11, 50), transcript('b', 21, 22), transcript('c', 51, 51, true)],
    { 1: 'c', 2: 'b' },
  );

  it('never gives one transcript to two processes', () => {
    const time = fc.nat(20);
    const processes = fc.array(time, { maxLength: 5 }).map((starts) => starts.map((start, pid) => process(pid, start)));
    const transcripts = fc
      .array(fc.tuple(time, time, fc.boolean()), { maxLength: 6 })
      .map((all) => all.map(([began, lasted, clear], index) => transcript(`t${index}`, began, began + lasted, clear)));
    fc.assert(
      fc.property(processes, transcripts, (seekers, candidates) => {
        for (const match of [matchTranscripts, followClears]) {
          const matches = match(seekers, candidates);
          assert.equal(new Set(matches.values()).size, matches.size);
          for (const [pid, { writtenAt }] of matches) assert.ok(writtenAt >= seekers[pid].startedAt);
        }
      }),
      { seed: 1 },
    );
  });
});
