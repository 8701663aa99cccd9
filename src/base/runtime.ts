import fs from 'node:fs';
import path from 'node:path';
import { HailtreeError } from './errors';
import { type Environment, searchPath } from './paths';

/** The Node to start another of Hailtree's processes with. An update may have removed the one that this one runs on. */
export function nodeRuntime(env: Environment): string {
  const onPath = searchPath(env).map((folder) => path.join(folder, process.platform === 'win32' ? 'node.exe' : 'node'));
  const runtime = [process.execPath, ...onPath].find((file) => fs.existsSync(file));
  if (runtime) return runtime;
  throw new HailtreeError(
    'runtime-gone',
    `The Node that Hailtree runs on, ${process.execPath}, has been removed, and there is none on PATH. Run \`hailtree runner stop\`, and start Hailtree again with the Node or the VS Code that you have now.`,
  );
}
