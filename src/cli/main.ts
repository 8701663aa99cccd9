#!/usr/bin/env node
import { errorCode, HailtreeError } from '../base/errors';
import { plainText } from '../conversation/safe-text';
import { explain } from './advice';

const args = process.argv.slice(2);

async function main(): Promise<void> {
  // Prompts and status lines poll these two, and setting up the parser would be a fifth of their time.
  const [command, target = '', flag] = args;
  if (args.length === 2 && command === 'list' && target === '--json') return (await import('./list/json')).pollAsJson();
  if (args.length === 3 && command === 'diff' && /^\w/.test(target) && flag === '--stat') {
    return (await import('./work/diff')).pollStat(target);
  }
  if (/^--machine(=|$)/.test(command ?? '')) {
    (await import('./machine')).chooseMachine(takeMachine());
    if (await (await import('./machines/there')).runThere(args)) return;
  }
  await (await import('./program')).runProgram(args);
}

/** It counts only before the command, where it cannot be a prompt or another option's value. */
function takeMachine(): string {
  const name = args[0] === '--machine' ? args.splice(0, 2)[1] : args.shift()?.slice('--machine='.length);
  if (name?.trim() && args.length > 0) return name.trim();
  throw new HailtreeError('usage', "Give a machine's name and a command, as in: hailtree --machine devbox list");
}

main().catch(async (error: unknown) => {
  const { hint } = await import('./machine');
  const text = explain(error, args);
  // Advice on a link, or on this machine's runner, is not for going over that link.
  const isOfHere = /^(machine-|runner-|unknown-method)/.test(errorCode(error) ?? '') && !text.startsWith('On ');
  process.stderr.write(`hailtree: ${plainText(isOfHere ? text : hint(text))}\n`);
  process.exitCode = errorCode(error) === 'usage' ? 2 : 1;
});
