import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { findCli } from '../../src/claude/find-cli';
import { CLI, PROJECT } from '../../test/support/project';
import { createSandbox } from '../../test/support/sandbox';
import { stageDemo } from './demo';
import { openEditor } from './editor';

async function main(args: string[]) {
  if (args.some((arg) => arg !== '--demo')) {
    console.error('Usage: npm start [-- --demo]');
    return 2;
  }
  const env = withoutPackagePrograms(process.env);
  return args.includes('--demo') || !hasClaudeCode(env) ? runDemo() : runForReal(env);
}

/** npm puts the project's own programs first on PATH, and the pinned Claude Code is among them. */
function withoutPackagePrograms(env) {
  const folders = env.PATH.split(path.delimiter).filter((folder) => !/node_modules[\\/]\.bin$/.test(folder));
  const others = Object.entries(env).filter(([name]) => !/^(npm_.*|path)$/i.test(name));
  return { ...Object.fromEntries(others), PATH: folders.join(path.delimiter) };
}

function hasClaudeCode(env) {
  try {
    return Boolean(findCli(env));
  } catch (error) {
    console.log(`${error.message}\nRunning the demo instead.\n`);
    return false;
  }
}

function runForReal(env) {
  const start = (program, args, options) => {
    const child = spawn(program, args, { env, ...options });
    process.on('exit', () => child.kill());
    return child;
  };
  return show({ env, start, folder: process.env.INIT_CWD ?? PROJECT, profile: path.join(PROJECT, '.cache', 'editor') });
}

async function runDemo() {
  console.log('Starting real Claude Code sessions against a scripted model, in a temporary home…');
  const box = await createSandbox();
  const { folder, hasTerminals } = await stageDemo(box);
  if (hasTerminals) {
    const hailtree = path.join(box.paths.bin, 'hailtree');
    console.log(`
The sessions run in tmux. Answer one from its row in the editor, or from another terminal:
  ${hailtree} asks
  ${hailtree} answer ID allow
To watch them: TMUX_TMPDIR=${box.env.TMUX_TMPDIR} tmux attach
Ctrl+C ends the demo and removes all of it.
`);
  } else {
    console.log('Without tmux the demo has agents only. Install it to see terminal sessions too.\n');
  }
  console.log(`Three tasks have worktrees of shop-api. Click the figures below free-shipping to review and comment, then undo
or merge. safe-refunds overlaps it, api-docs is there to be steered, and New Task takes any prompt.
`);
  const start = (program, args, options) => box.spawn(program, args, options);
  return show({ env: box.env, start, folder, profile: box.folder('vscode'), isolated: true });
}

/** Prints the session list and opens an editor, or else goes on watching the list. */
async function show(options) {
  const terminal = { TERM: process.env.TERM, NO_COLOR: process.env.NO_COLOR };
  const list = async (...args) => {
    const env = { ...options.env, ...terminal };
    const [code] = await once(
      options.start(process.execPath, [CLI, 'list', ...args], { env, stdio: 'inherit' }),
      'exit',
    );
    return code;
  };
  await list();
  if (await openEditor(options)) return 0;
  console.log(`
No VS Code was found. Install it from https://code.visualstudio.com and put \`code\` on PATH,
or install code-server. Meanwhile, here is the list as it changes.
`);
  return list('--watch');
}

main(process.argv.slice(2)).then(process.exit, (error) => {
  console.error(error.message);
  process.exit(1);
});
