import assert from 'node:assert/strict';
import { stress } from '../stress/stress';
import { useSandbox } from '../support/sandbox';

(process.platform === 'linux' ? describe : describe.skip)('a short run of the stress test', () => {
  const box = useSandbox();

  it('loses, doubles and leaves nothing', async () => {
    const { problems, tally } = await stress(box, { faults: 8, seed: 1 });
    assert.deepEqual(problems, []);
    assert.ok(tally.get('faults: the runner killed') > 0 || tally.get('faults: an agent process killed') > 0);
  }).timeout(300_000);
});
