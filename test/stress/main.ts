import { parseArgs } from 'node:util';
import { createSandbox } from '../support/sandbox';
import { stress } from './stress';

async function main() {
  const options = { faults: { type: 'string', default: '200' }, seed: { type: 'string', default: '1' } } as const;
  const { values } = parseArgs({ options });
  const [faults, seed] = [Number(values.faults), Number(values.seed)];
  if (!Number.isInteger(faults) || faults < 1 || !Number.isInteger(seed) || process.platform !== 'linux') {
    throw new Error('Usage, on Linux: npm run stress -- [--faults N] [--seed N]');
  }

  console.log(`${faults} faults, seed ${seed}`);
  const box = await createSandbox();
  const onFault = (count) => count % 20 === 0 && console.log(`  ${count} faults`);
  const { tally, memory, problems } = await stress(box, { faults, seed, onFault });
  for (const [what, count] of [...tally].sort()) console.log(`${String(count).padStart(6)}  ${what}`);
  console.log(`The last runner: ${memory}`);
  console.log(problems.length > 0 ? `\nFAILED\n${problems.join('\n')}` : '\nNothing was lost, doubled, stuck or left.');
  await box.dispose();
  return problems.length > 0 ? 1 : 0;
}

main().then(process.exit, (error) => {
  console.error(error);
  process.exit(2);
});
