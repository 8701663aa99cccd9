import assert from 'node:assert/strict';
import { Feed } from '../../../src/agents/runs/feed';

describe('what a new watcher is given', () => {
  it("has a background task's end throughout the next run, which is when the transcript gets it", () => {
    const feed = new Feed(() => undefined);
    const longRun = Array.from({ length: 100 }, () => ({ type: 'context', tokens: 1 }));
    const report = { type: 'tool-result', id: 'task', output: 'Found', isError: false };
    feed.add([{ type: 'tool-call', id: 'task' }, { ...report, output: '', background: true }, ...longRun, report]);
    feed.advance();
    assert.deepEqual(feed.snapshot().events, [report]);
    feed.add(longRun);
    feed.advance();
    assert.deepEqual(feed.snapshot().events, []);
  });
});
