import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { MIN_CLI_VERSION } from '../../src/claude/check-cli';
import { COMMANDS } from '../../src/discord/commands';
import { resumeCommand } from '../../src/discord/commands/resume';
import { PROJECT } from '../support/project';

const read = (file) => fs.readFileSync(path.resolve(PROJECT, file), 'utf8');
const { contributes } = JSON.parse(read('package.json'));
const settings = Object.entries(
  Object.assign({}, ...[contributes.configuration].flat().map((part) => part.properties)),
);
const pages = fs
  .readdirSync(path.join(PROJECT, 'docs'))
  .flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []));
const rows = (page, pattern) => [...read(page).matchAll(pattern)].map((match) => match.slice(1).join(' ')).sort();

describe('the manual', () => {
  it('has every setting with its default, and no other', () => {
    assert.deepEqual(
      rows('docs/settings.md', /^\| `(hailtree\.\S+)` +\| `(.+?)`/gm),
      settings.map(([name, setting]) => `${name} ${JSON.stringify(setting.default)}`).sort(),
    );
  });

  it('is right that a repository cannot choose programs, paths or people', () => {
    const open = settings.filter(
      ([name, { scope }]) => scope !== 'machine' && !/notifications|quietMinutes/.test(name),
    );
    assert.deepEqual(open, []);
  });

  it('has every editor command, and no other', () => {
    assert.deepEqual(
      rows('docs/settings.md', /^\| (\w[^|]*?) +\| `(hailtree\.\w+)`/gm),
      contributes.commands.map(({ title, command }) => `${title} ${command}`).sort(),
    );
  });

  it('has every Discord command with its options, and no other', () => {
    const resume = resumeCommand({ config: { onDidChange() {} } }).command;
    const usages = [...COMMANDS, resume].map(({ name, options = [] }) =>
      [name, ...options.map((one) => (one.required ? one.name : `[${one.name}]`))].join(' '),
    );
    assert.deepEqual(rows('docs/discord.md', /^\| `\/(.+?)`/gm), usages.sort());
  });

  it('names the oldest Claude Code that agents accept', () => {
    for (const page of ['README.md', 'docs/agents.md']) assert.ok(read(page).includes(MIN_CLI_VERSION), page);
  });

  it('is listed in the README, and has no link that leads nowhere', () => {
    assert.deepEqual(
      pages.filter((page) => !read('README.md').includes(`(${page})`)),
      [],
    );
    const anchorOf = (heading) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-');
    for (const page of ['README.md', ...pages]) {
      for (const [link, file, anchor] of read(page).matchAll(/\]\((?!https:)([^)#]*)(?:#([^)]+))?\)/g)) {
        const target = file ? path.join(PROJECT, path.dirname(page), file) : page;
        assert.ok(fs.existsSync(path.resolve(PROJECT, target)), `${link} in ${page}`);
        if (anchor)
          assert.ok(
            rows(target, /^#+ (.+)/gm)
              .map(anchorOf)
              .includes(anchor),
            `${link} in ${page}`,
          );
      }
    }
  });
});
