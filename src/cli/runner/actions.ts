import { connect } from '../../api/client';
import { connectRunner } from '../../setup/runner';
import { clientOptions, withRunner } from '../connection';
import { chosenMachine } from '../machine';
import { type OutputOptions, print, printJson, warn } from '../output';

const NOT_RUNNING = { running: false, pid: null, version: null };

export async function status({ json }: OutputOptions): Promise<void> {
  const client = await connect(clientOptions());
  const runner = await client?.call('runner/status').finally(() => client.dispose());
  if (json) return printJson(runner ? { running: true, ...runner } : NOT_RUNNING);
  if (!runner) return print('The runner is not running. It starts when something needs it.');
  print(`The runner is running: version ${runner.version}, process ${runner.pid}.`);
  runner.problems.forEach(warn);
}

export function start(options: OutputOptions): Promise<void> {
  return withRunner(() => status(options));
}

export async function stop({ json }: OutputOptions): Promise<void> {
  const client = await (chosenMachine() ? connectRunner : connect)(clientOptions());
  await client?.call('runner/stop');
  if (chosenMachine()) client?.dispose();
  await client?.closed;
  if (json) printJson(NOT_RUNNING);
  else print(client ? 'The runner has stopped.' : 'The runner is not running.');
}
