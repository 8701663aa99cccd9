// `npm test` runs every step; `npm test -- unit editor` runs the named ones.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { installAndBuild, obtainCodeServer, run, runTypeScript } from './lib/prepare.mjs';
import { findChromium, findProgram, PROJECT } from './lib/programs.js';

const IS_CI = process.env.CI === 'true';
const CORES = os.availableParallelism();
const INSTALL = process.platform === 'darwin' ? 'brew install' : 'sudo apt-get install';
const total = { passed: 0, failed: 0, skipped: 0 };
const remarks = [];

const STEPS = {
  lint() {
    check('ESLint', tool('eslint/bin/eslint.js', '.'));
    check('Prettier', tool('prettier/bin/prettier.cjs', '--check', '--log-level=warn', '.'));
  },
  types: () => check('tsc', tool('typescript/bin/tsc')),
  unit: () => mocha('unit', 1),
  integration() {
    if (!findProgram('tmux') && process.platform !== 'win32') skip('The tests with a terminal', `${INSTALL} tmux`);
    // These tests mostly wait on other processes, so more files than cores can run at once.
    mocha('integration', Math.min(CORES + 1, 6));
  },
  editor() {
    if (findChromium() && obtainCodeServer()) return mocha('editor', Math.min(CORES, 3));
    const hasDisplay = process.platform !== 'linux' || process.env.DISPLAY || process.env.WAYLAND_DISPLAY;
    if (hasDisplay) return check('The tests in desktop VS Code', runTypeScript('test/editor/in-host/desktop.ts'), 1);
    skip('The editor tier', findChromium() ? 'xvfb-run npm test' : `${INSTALL} chromium`);
  },
};

function tool(script, ...args) {
  return run(process.execPath, [path.join('node_modules', script), ...args]);
}

function check(name, succeeded, tests = 0) {
  if (succeeded) total.passed += tests;
  else fail(`${name} failed.`);
}

function fail(remark) {
  total.failed++;
  remarks.push(remark);
}

function skip(what, command) {
  const remark = `${what} did not run. To enable: ${command}`;
  if (IS_CI) fail(remark);
  else remarks.push(`SKIPPED. ${remark}`);
}

function mocha(tier, jobs) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'hailtree-counts-'));
  const file = (process.env.HAILTREE_TEST_COUNTS = path.join(folder, 'counts.json'));
  const args = ['--exit', '--reporter', path.join(PROJECT, 'scripts', 'lib', 'reporter.js')];
  if (jobs > 1) args.push('--parallel', '--jobs', String(jobs));
  if (IS_CI) args.push('--forbid-only');
  const succeeded = tool('mocha/bin/mocha.js', ...args, `test/${tier}/**/*.test.ts`);

  const { passes = 0, failures = 0, pending = 0 } = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file)) : {};
  fs.rmSync(folder, { recursive: true });
  total.passed += passes;
  total.failed += failures;
  total.skipped += pending;
  if (failures > 0) remarks.push(`${failures} of the ${tier} tests failed.`);
  else if (!succeeded) fail(`The ${tier} tests did not run to their end.`);
}

const steps = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(STEPS);
if (steps.some((step) => !Object.hasOwn(STEPS, step))) {
  console.error(`Usage: npm test -- [${Object.keys(STEPS).join('] [')}]`);
  process.exit(2);
}

installAndBuild();
for (const step of steps) {
  console.log(`\n== ${step}`);
  const start = Date.now();
  STEPS[step]();
  console.log(`== ${step} took ${Math.round((Date.now() - start) / 1000)} s`);
}
if (total.skipped > 0) remarks.push(`${total.skipped} tests were skipped; they are marked with "-" above.`);
console.log(['', ...remarks, `${total.passed} passed, ${total.failed} failed`].join('\n'));
process.exitCode = total.failed > 0 ? 1 : 0;
