#!/usr/bin/env node
import { errorCode } from '../base/errors';
import { plainText } from '../conversation/safe-text';
import { explain } from './advice';

async function main(args: string[]): Promise<void> {
  // Prompts and status lines poll this one, and setting up the parser would be a fifth of its time.
  const isPoll = args.length === 2 && args[0] === 'list' && args[1] === '--json';
  await (isPoll ? (await import('./list/json')).pollAsJson() : (await import('./program')).runProgram());
}

main(process.argv.slice(2)).catch((error: unknown) => {
  process.stderr.write(`hailtree: ${plainText(explain(error, process.argv.slice(2)))}\n`);
  process.exitCode = errorCode(error) === 'usage' ? 2 : 1;
});
