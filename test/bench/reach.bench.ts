import { installHook } from '../../src/setup/hook/install';
import { tool } from '../support/mock-api';
import { startInPlainTerminal } from '../support/plain-terminal';
import { DIST } from '../support/project';
import { createSandbox, type Sandbox } from '../support/sandbox';
import { startClaude } from '../support/terminal';
import { waitFor } from '../support/wait';
import { median, report, timed } from './harness';

const ROUNDS = 3;
const REPLIES = 10;
/** Longer than the steps in which Linux notes a terminal's input. */
const AWAY_SECONDS = 10;

export default async function () {
  const box = await createSandbox();
  try {
    await replyByInbox(box);
    await handBack(box);
  } finally {
    await box.dispose();
  }
}

/** The whole command, from its start until it has found the reply in the transcript. The first round starts the runner. */
async function replyByInbox(box: Sandbox) {
  const { sessionId } = await startInPlainTerminal(box);
  const times = [];
  for (let round = 0; round < REPLIES; round++) {
    let via;
    times.push(await timed(async () => ({ via } = await box.json(['reply', sessionId, `reply ${round}`]))));
    if (via !== 'inbox') throw new Error(`The reply went as ${via}.`);
    await box.json(['wait', sessionId]);
  }
  report('a reply by inbox is confirmed', Math.max(...times) / 1000, 's', {
    atMost: 1.5,
    detail: `the slowest of ${REPLIES}; median ${(median(times) / 1000).toFixed(2)} s`,
  });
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
