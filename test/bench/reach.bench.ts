import { installHook } from '../../src/setup/hook/install';
import { tool } from '../support/mock-api';
import { DIST } from '../support/project';
import { createSandbox, type Sandbox } from '../support/sandbox';
import { startClaude } from '../support/terminal';
import { waitFor } from '../support/wait';
import { median, report, timed } from './harness';

const ROUNDS = 3;
/** Longer than the steps in which Linux notes a terminal's input. */
const AWAY_SECONDS = 10;

export default async function () {
  const box = await createSandbox();
  try {
    await handBack(box);
  } finally {
    await box.dispose();
  }
}

/** From a key in the session's terminal, with presence on auto, to the dialog on its screen. */
async function handBack(box: Sandbox) {
  await installHook(box.env, box.configDir, DIST);
  const serve = await box.connect();
  const rules = { awayAfterSeconds: AWAY_SECONDS, alertAfterSeconds: 0, showsTerminalAsks: true };
  await serve.call('attention/away', rules);
  const claude = await startClaude(box);

  const times = [];
  for (let round = 0; round < ROUNDS; round++) {
    // The subagent asks once the prompt's own keys are long enough ago.
    const late = `<<wait ${(AWAY_SECONDS + 10) * 1000}>>${tool('Bash', { command: `touch ${round}` })}`;
    box.api.script(`round ${round}`, tool('Agent', { description: 'Help', prompt: late }));
    await claude.submit(`round ${round}`);
    await waitFor('the ask to be held', async () => (await serve.call('ask/list')).length > 0);
    times.push(
      await timed(() => {
        claude.keys('Right');
        return claude.waitForText('Do you want to proceed?');
      }),
    );
    await claude.pressUntil('Enter', () => claude.registry()?.status === 'idle');
  }
  report("a held ask is back in its terminal after the user's return", Math.max(...times) / 1000, 's', {
    atMost: 10,
    detail: `the slowest of ${ROUNDS}; median ${(median(times) / 1000).toFixed(1)} s`,
  });
}
