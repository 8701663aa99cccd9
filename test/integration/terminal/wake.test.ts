import assert from 'node:assert/strict';
import fs from 'node:fs';
import { askToExit } from '../../../src/sessions/end';
import { processTable } from '../../../src/sessions/processes';
import { wake } from '../../../src/sessions/wake';
import { needsScript, startInPlainTerminal } from '../../support/plain-terminal';
import { childrenOf, isAlive, signal } from '../../support/processes';
import { useSandbox } from '../../support/sandbox';
import { sessionOf } from '../../support/staged-session';
import { needsTmux, startClaude, startPane, tmux } from '../../support/terminal';
import { eventually, waitFor } from '../../support/wait';
import { bash } from '../agents/support';

describe("a session that is its terminal's own process", () => {
  needsTmux();
  needsScript();
  const box = useSandbox();

  const isStopped = async (pid) => (await processTable().get(pid)).isSuspended === true;
  async function suspend(claude) {
    claude.keys('C-z');
    await claude.waitForText('is suspended');
  }
  async function assertAnswers(claude) {
    await claude.submit('<<say Wide awake>>');
    await claude.waitForText('● Wide awake');
  }

  it('is woken after Ctrl+Z, but only if its pid is still that process', async () => {
    const claude = await startInPlainTerminal(box);
    const session = await sessionOf(box, claude);
    await suspend(claude);
    await wake({ ...session, procStart: '1' });
    assert.match(claude.screen(), /is suspended/);
    await wake(session);
    await assertAnswers(claude);
  });

  it('is woken after a signal has stopped it', async () => {
    const pane = startPane(box, ['script', '-qec', 'cat; true', '/dev/null']);
    const pid = await waitFor('the program', () => childrenOf(pane.pid).flatMap(childrenOf)[0]);
    signal(pid, 'SIGSTOP');
    await waitFor('it to stop', () => isStopped(pid));
    await wake(await processTable().get(pid));
    assert.equal(await isStopped(pid), false);
  });

  it('is woken for a reply', async () => {
    const claude = await startClaude(box);
    const { sessionId } = await claude.waitForStatus('idle');
    await suspend(claude);
    assert.equal((await box.json(['reply', sessionId, '<<say Replied>>'])).via, 'typed');
    await claude.waitForText('● Replied');
  });

  it('is told from a job that its shell has put aside, which stays so', async () => {
    const shell = startPane(box, ['bash', '--norc']);
    shell.type('tail -f /dev/null\r');
    const pid = await waitFor('the job', () => childrenOf(shell.pid)[0]);
    await shell.pressUntil('C-z', () => shell.screen().includes('Stopped'));
    await wake(await processTable().get(pid));
    assert.equal(await isStopped(pid), true);
  });

  // tmux may not collect a pane's process until another child has ended.
  const exitCode = ({ id }) =>
    tmux(box, ['run-shell', 'true', ';', 'display', '-p', '-t', id, '#{pane_dead_status}']).trim();

  it('ends with the exit code 0, and takes its running command along', async () => {
    const claude = await startClaude(box, { args: ['--allowedTools', 'Bash'] });
    const script = box.write('project/long.sh', 'echo $$ > long.pid; exec tail -f /dev/null');
    await claude.submit(bash(`sh ${script}`));
    const pid = await waitFor('the command', () => Number(fs.readFileSync(script.replace(/sh$/, 'pid'), 'utf8')));
    box.adopt(pid);
    assert.equal(await askToExit(await sessionOf(box, claude)), 'ended');
    await eventually(() => assert.deepEqual([exitCode(claude), isAlive(pid)], ['0', false]));
  });

  it('ends so after Ctrl+Z too', async () => {
    const claude = await startClaude(box);
    await suspend(claude);
    assert.equal(await askToExit(await sessionOf(box, claude)), 'ended');
    await eventually(() => assert.equal(exitCode(claude), '0'));
  });
});
