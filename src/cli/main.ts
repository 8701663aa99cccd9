#!/usr/bin/env node
import { errorCode } from '../base/errors';
import { plainText } from '../conversation/safe-text';
import { explain } from './advice';

async function main(args: string[]): Promise<void> {
  // Prompts and status lines poll these two, and setting up the parser would be a fifth of their time.
  const [command, target = '', flag] = args;
  if (args.length === 2 && command === 'list' && target === '--json') return (await import('./list/json')).pollAsJson();
  if (args.length === 3 && command === 'diff' && /^\w/.test(target) && flag === '--stat') {
    return (await import('./work/diff')).pollStat(target);
  }
  await (await import('./program')).runProgram();
}

main(process.argv.slice(2)).catch((error: unknown) => {
  process.stderr.write(`hailtree: ${plainText(explain(error, process.argv.slice(2)))}\n`);
  process.exitCode = errorCode(error) === 'usage' ? 2 : 1;
});
