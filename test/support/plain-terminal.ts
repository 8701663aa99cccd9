import { descendantsOf } from './processes';
import { registryEntries } from './background';
import type { Sandbox } from './sandbox';
import { Pane, startPane } from './terminal';
import { waitFor } from './wait';

/**
 * Starts a real Claude Code under `script`, on a terminal that is neither tmux's nor VS Code's. A pane around that lets
 * the test see the screen and press keys, as a person would in iTerm.
 */
export async function startInPlainTerminal(box: Sandbox, { cwd = box.folder('project'), args = [], env = {} } = {}) {
  box.trust(cwd);
  const mode = args.includes('--permission-mode') ? [] : ['--permission-mode', 'default'];
  const command = ['exec', box.env.CLAUDE_PATH, ...mode, ...args].join(' ');
  const outer = startPane(box, ['script', '-qec', command, '/dev/null'], { cwd, env: { TMUX: '', ...env } });
  const { pid } = await waitFor('the CLI to register', () =>
    registryEntries(box).find((entry) => entry.status && descendantsOf(outer.pid).includes(entry.pid)),
  ).catch((error) => {
    throw new Error(`${error.message}\n${outer.screen()}`);
  });
  box.expose(pid);
  const terminal = new Pane(box, outer.id, pid);
  await terminal.waitForText(/^\s*❯/m);
  return Object.assign(terminal, { sessionId: terminal.registry().sessionId });
}

/** Skips the surrounding `describe` where `script` is not util-linux's. */
export function needsScript() {
  before(function () {
    if (process.platform !== 'linux') this.skip();
  });
}

/** What the model was given in each call that had tools, which leaves out the calls for titles. */
export function modelInputs(box: Sandbox): string[] {
  return box.api.requests.filter(({ body }) => body.tools?.length).map(({ body }) => JSON.stringify(body.messages));
}
