// A benchmark is a file `<area>.bench.ts` whose default export is an async function. `npm run bench -- <area>` runs it.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { PROJECT } from '../support/project';

export const results: { name: string; met?: boolean }[] = [];

/** Prints one figure. With `atMost` it is a target, which the summary counts as met or missed. */
export function report(name: string, value: number, unit: string, { atMost = undefined, detail = '' } = {}) {
  const met = atMost === undefined ? undefined : value <= atMost;
  results.push({ name, met });
  const figure = `${Number(value.toPrecision(3))} ${unit}`;
  const verdict = met === undefined ? '' : `${met ? 'met' : 'MISSED'}: at most ${atMost}`;
  console.log(`  ${name.padEnd(58)} ${figure.padStart(12)}  ${verdict.padEnd(22)} ${detail}`.trimEnd());
}

export function percentile(values: number[], fraction: number) {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.max(0, Math.ceil(fraction * sorted.length) - 1)];
}

export const median = (values: number[]) => percentile(values, 0.5);

export async function timed(work: () => unknown) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median time of each contender, in ms. They take turns, so that a busy moment falls on all alike. */
export async function race(contenders: Record<string, () => unknown>, rounds = 11) {
  const times = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, work] of Object.entries(contenders)) times[name].push(await timed(work));
  }
  return Object.fromEntries(Object.entries(times).map(([name, values]) => [name, median(values)]));
}

/** A running process's memory in MB: `VmRSS` now, or `VmHWM` at its peak. */
export function memoryMb(pid: number, field = 'VmRSS') {
  return Number(new RegExp(`${field}:\\s+(\\d+)`).exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
}

/** The processor time that a running process has used, in ms, all threads together. */
export function cpuMs(pid: number) {
  const tasks = fs.readdirSync(`/proc/${pid}/task`);
  const nanoseconds = tasks.map((task) => parseInt(fs.readFileSync(`/proc/${pid}/task/${task}/schedstat`, 'utf8')));
  return nanoseconds.reduce((sum, value) => sum + value, 0) / 1e6;
}

/** The percentage of a core that a process uses while `work` runs. */
export async function coreShare(pid: number, work: () => Promise<unknown>) {
  const before = cpuMs(pid);
  const ms = await timed(work);
  return (100 * (cpuMs(pid) - before)) / ms;
}

/** Runs a Node script in the sandbox, and gives its peak memory in MB. */
export async function peakMemoryMb(box, args: string[], options = {}) {
  const result = path.join(box.root, 'peak-memory');
  const probe = box.write(
    'peak-memory.cjs',
    `process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(result)}, String(process.resourceUsage().maxRSS)));`,
  );
  const { code, stderr } = await box.spawn(process.execPath, ['-r', probe, ...args], { input: '', ...options }).done;
  if (code !== 0) throw new Error(`${args.join(' ')} exited with ${code}: ${stderr}`);
  return Number(fs.readFileSync(result, 'utf8')) / 1024;
}

/** Installs a package to compare with into an ignored cache, and returns its folder. It is no dependency. */
export function installPeer(name: string, version: string) {
  const prefix = path.join(PROJECT, '.cache', 'peers', `${name.replace('/', '-')}-${version}`);
  const folder = path.join(prefix, 'node_modules', name);
  if (!fs.existsSync(folder)) {
    const args = ['install', '--prefix', prefix, '--no-audit', '--no-fund', '--ignore-scripts', `${name}@${version}`];
    const { status, stderr } = spawnSync('npm', args, { encoding: 'utf8' });
    if (status !== 0) throw new Error(`${name} did not install: ${stderr}`);
  }
  return folder;
}
