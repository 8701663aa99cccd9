import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { results } from './harness';

async function main(wanted: string[]) {
  const areas = fs.readdirSync(__dirname).flatMap((name) => /^(.+)\.bench\.ts$/.exec(name)?.[1] ?? []);
  const unknown = wanted.find((area) => !areas.includes(area));
  if (unknown) throw new Error(`There is no benchmark "${unknown}". Choose from: ${areas.join(', ')}.`);

  console.log(`${os.availableParallelism()} cores, ${os.cpus()[0]?.model}, Node ${process.version}`);
  for (const area of wanted.length > 0 ? wanted : areas) {
    console.log(`\n${area}`);
    // eslint-disable-next-line @typescript-eslint/no-require-imports -- tsx's CommonJS hook does not serve import().
    await require(path.join(__dirname, `${area}.bench.ts`)).default();
  }
  const targets = results.filter(({ met }) => met !== undefined);
  const missed = targets.filter(({ met }) => !met);
  console.log(`\n${targets.length - missed.length} targets met, ${missed.length} missed`);
  process.exit(missed.length > 0 ? 1 : 0);
}

main(process.argv.slice(2)).catch((error) => {
  console.error(error);
  process.exit(2);
});
