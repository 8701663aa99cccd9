import fs from 'node:fs';
import path from 'node:path';
import { buildSync } from 'esbuild';

/** Bundles the suite into the sandbox, since the extension host cannot load TypeScript. */
export function bundleSuite(box) {
  const file = path.join(box.root, 'suite.cjs');
  const entryPoints = [path.join(__dirname, 'suite.ts')];
  buildSync({ entryPoints, outfile: file, bundle: true, platform: 'node', external: ['vscode'] });
  return { file, passed: () => fs.existsSync(path.join(box.home, 'passed')) };
}
