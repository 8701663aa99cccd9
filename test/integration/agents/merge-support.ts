import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { waitFor } from '../../support/wait';
import { useAgents } from './support';

export const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\n';

/** Agents with worktrees of real repositories, each with `a.txt` and `b.txt` on `main`. */
export function useMerges() {
  const { box, agents } = useAgents();
  let lastNumber = 0;
  const git = (folder, ...args) => box.git(folder, ...args);
  const text = (folder, file) => fs.readFileSync(path.join(folder, file), 'utf8');

  /** A file that is null is deleted. */
  function put(folder, files) {
    for (const [file, content] of Object.entries(files)) {
      if (content === null) fs.rmSync(path.join(folder, file), { recursive: true });
      else box.write(path.join(folder, file), content as string);
    }
  }

  function commit(folder, files, message = 'Change') {
    put(folder, files);
    git(folder, 'add', '--all');
    git(folder, 'commit', '-qm', message, '--no-verify');
    return git(folder, 'rev-parse', 'HEAD');
  }

  function newRepo() {
    const repo = box.repo(`my repo ${++lastNumber}`);
    commit(repo, { 'a.txt': LINES, 'b.txt': LINES, '.gitignore': '.env\nnode_modules/\n' });
    return repo;
  }

  async function start(repo = newRepo(), options = {}) {
    const agent = await agents.create({ folder: repo, worktree: true, ...options });
    const merge = (request = {}) => agents.call('agent/merge', { name: agent.name, ...request });
    return { repo, agent, tree: agent.cwd, merge };
  }

  /** All that a person could see of these checkouts. */
  function stateOf(...folders) {
    return folders.map((folder) => ({
      refs: git(folder, 'show-ref', '--head'),
      index: git(folder, 'ls-files', '--stage'),
      ofGit: fs.readdirSync(git(folder, 'rev-parse', '--absolute-git-dir')).filter((name) => name !== 'ORIG_HEAD'),
      files: (fs.readdirSync(folder, { recursive: true }) as string[])
        .filter((file) => !/^\.git\b/.test(file))
        .map((file) => [file, fs.statSync(path.join(folder, file)).isFile() && text(folder, file)]),
    }));
  }

  async function unchanged(folders, act) {
    const before = stateOf(...folders);
    const result = await act();
    assert.deepEqual(stateOf(...folders), before);
    return result;
  }

  function hook(repo, name, script, folder = '.git/hooks') {
    const file = box.write(path.join(repo, folder, name), `#!/bin/sh\n${script}\n`);
    fs.chmodSync(file, 0o755);
    return file;
  }

  /** Shell commands that stop at `script` until they are let go. */
  function gate() {
    const [reached, open] = ['reached', 'open'].map((name) => path.join(box.root, `${name}-${++lastNumber}`));
    return {
      script: `echo $$ > '${reached}'; until [ -e '${open}' ] || [ ! -e '${reached}' ]; do sleep 0.05; done`,
      reached: () => waitFor('the gate', () => Number(fs.readFileSync(reached, 'utf8'))),
      open: () => fs.writeFileSync(open, ''),
    };
  }

  const status = (folder) => git(folder, 'status', '--porcelain');
  const subjects = (folder) => git(folder, 'log', '--topo-order', '--format=%s').split('\n').slice(0, -2);
  return { box, agents, git, text, put, commit, newRepo, start, stateOf, unchanged, hook, gate, status, subjects };
}

/** `LINES` with some of them in capitals. */
export function shouting(...words) {
  return words.reduce((lines, word) => lines.replace(word, word.toUpperCase()), LINES);
}

export const paths = ({ files }) => files.map((file) => file.path);
