import assert from 'node:assert/strict';
import { isRunning } from '../../../src/sessions/is-running';
import { childrenOf, isAlive, signal } from '../../support/processes';
import { useSandbox } from '../../support/sandbox';
import { needsProc } from '../../support/staged-session';
import { waitFor } from '../../support/wait';

describe('a process that nobody has collected', () => {
  needsProc();
  const box = useSandbox();

  it('is not running', async () => {
    const parent = box.spawn('sh', ['-c', 'sleep 600 & exec sleep 600']);
    const pid = await waitFor('its child', () => childrenOf(parent.pid)[0]);
    assert.equal(isRunning(pid), true);
    signal(parent.pid, 'SIGSTOP');
    signal(pid, 'SIGKILL');
    await waitFor('the child to end', () => !isAlive(pid));
    assert.deepEqual([process.kill(pid, 0), isRunning(pid)], [true, false]);
  });
});
