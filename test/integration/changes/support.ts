import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { findProgram } from '../../support/project';
import { record } from '../../support/staged-session';

export const PNG = Buffer.from('\x89PNG\r\n\x1a\n\0\0\0\rIHDR', 'latin1');

/** Enough text for git to know a file again under another name. */
export const lines = (word, count = 10) => Array.from({ length: count }, (_, line) => `${word} ${line}\n`).join('');

export function summary(files) {
  return files.map(({ status, from, path: file, added, removed, isBinary }) =>
    [status, ...(from ? [from, '>'] : []), file, isBinary ? 'binary' : `+${added} -${removed}`].join(' '),
  );
}

/** The two records of a call that writes `file`. */
export function editRecords(file, result = {}) {
  const id = randomUUID();
  return [
    record.call('Write', { file_path: file, content: '' }, id, { uuid: randomUUID() }),
    record.prompt([{ type: 'tool_result', content: 'done', ...result, tool_use_id: id }]),
  ];
}

let lastNumber = 0;

/** A real repository in the sandbox. Files are given by name, and null removes one. */
export class Repository {
  top;

  constructor(
    private readonly box,
    files = undefined,
    top = undefined,
  ) {
    this.top = top ?? box.repo(`repo ${++lastNumber}`);
    if (files) this.commit(files);
  }

  static at(box, top) {
    return new Repository(box, undefined, top);
  }

  git(...args) {
    return this.box.git(this.top, ...args);
  }

  head() {
    return this.git('rev-parse', 'HEAD');
  }

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      if (content === null) fs.rmSync(path.join(this.top, name), { force: true });
      else this.box.write(path.join(this.top, name), content);
    }
    return this;
  }

  commit(files = {}) {
    this.write(files).git('add', '--all');
    this.git('commit', '-qm', `Change ${Object.keys(files).length} files`);
    return this.head();
  }
}

/** Puts a git that notes its arguments on the sandbox's PATH. The result gives the calls so far. */
export function countGit(box) {
  const calls = box.write('git-calls', '');
  const script = `#!/bin/sh\necho "$*" >> "${calls}"\nexec "${findProgram('git')}" "$@"\n`;
  box.env.PATH = path.dirname(box.program('counting/git', script)) + path.delimiter + box.env.PATH;
  return () => fs.readFileSync(calls, 'utf8').split('\n').filter(Boolean);
}
