import assert from 'node:assert/strict';
import fs from 'node:fs';
import { lastTmuxActivity } from '../../src/sessions/terminal-input';
import { useSandbox } from '../support/sandbox';
import { needsProc } from '../support/staged-session';
import { needsTmux, startClaude, startPane, tmux } from '../support/terminal';
import { waitFor } from '../support/wait';

const AWAY_MS = 1500;

describe('presence with no editor', () => {
  needsTmux();
  needsProc();
  const box = useSandbox();
  let runner, claude, device;
  before(async () => {
    claude = await startClaude(box);
    device = fs.readlinkSync(`/proc/${claude.pid}/fd/0`);
  });

  /** Makes the terminal's last input an hour old, and starts a runner that has seen none since. */
  beforeEach(async () => {
    await box.json(['runner', 'stop']);
    await waitFor('the runner to end', () => !box.runnerPid());
    fs.utimesSync(device, Date.now() / 1000 - 3600, Date.now() / 1000);
    runner = await box.connect();
    await runner.call('attention/away', {
      awayAfterSeconds: AWAY_MS / 1000,
      alertAfterSeconds: 0,
      showsTerminalAsks: true,
    });
    await waitFor('the user to be away', isAway);
  });
  const isAway = async () => (await runner.call('attention/override')).isAway;

  it("ends with a key in a session's terminal, but not with a reply that Hailtree types there", async () => {
    const told = [];
    runner.on('attention/due', (due) => told.push(due.isAway));
    assert.equal((await box.json(['reply', claude.registry().sessionId, '<<slow 20 100>>'])).via, 'typed');
    await claude.waitForText('word19');
    assert.deepEqual([await isAway(), told.includes(false)], [true, false]);

    await waitFor('a key to count', async () => (claude.keys('Right'), told.includes(false)));
  });

  it("ends with a key in another pane of the session's tmux", async () => {
    const other = startPane(box, ['cat']);
    const session = tmux(box, ['display', '-p', '-t', other.id, '#{session_id}']).trim();
    const client = startPane(box, ['tmux', 'attach', '-t', session], { env: { TMUX: '' } });
    const socket = tmux(box, ['display', '-p', '-t', other.id, '#{socket_path}']).trim();
    // Asked of the runner, this would hold for too short a time to be seen surely.
    const attachedAt = await waitFor('attaching to count', () => lastTmuxActivity(socket, box.env));
    await waitFor('attaching to count no more', () => Date.now() > attachedAt + AWAY_MS && isAway());
    await waitFor('a key to count', async () => (client.type('x'), !(await isAway())));
    tmux(box, ['kill-pane', '-t', client.id]);
  });

  it('is overridden until that is taken back, also for the next runner', async () => {
    assert.deepEqual(await box.json(['away', 'off']), { away: 'off', isAway: false });
    assert.deepEqual(await box.json(['away', 'on']), { away: 'on', isAway: true });
    await box.json(['runner', 'stop']);
    assert.match((await box.hailtree(['away'])).stdout, /away until you set this back/);
    assert.deepEqual(await box.json(['away', 'auto']), { away: 'auto', isAway: false });
    assert.equal((await box.hailtree(['away', 'maybe'])).code, 2);
  });
});
