import assert from 'node:assert/strict';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { Command } from 'commander';
import { PROJECT } from '../support/project';

const read = (file) => fs.readFileSync(path.join(PROJECT, file), 'utf8');

/** Every command that does something, by its words: `agent create`. */
function realCommands() {
  const program = new Command();
  const folder = path.join(PROJECT, 'src', 'cli', 'commands');
  for (const file of fs.readdirSync(folder)) {
    for (const add of Object.values(createRequire(__filename)(path.join(folder, file)))) add(program);
  }
  const leaves = (parent, words) =>
    parent.commands.flatMap((command) => {
      const name = [...words, command.name()];
      return command.commands.length > 0 ? leaves(command, name) : [[name.join(' '), command]];
    });
  return new Map(leaves(program, []));
}

/** A command's shape as the synopsis would give it, with every placeholder as `X`. */
function shapeOf(command) {
  const options = command.options.filter(({ hidden }) => !hidden);
  return {
    positionals: command.registeredArguments.map(({ required, variadic, argChoices }) => {
      return argChoices?.join('|') ?? (required ? 'X' : variadic ? '[X]...' : '[X]');
    }),
    flags: options.map(({ long, required }) => (required ? `${long} X` : long)).sort(),
  };
}

/** The synopses are the `text` blocks. A command's line may go on in indented ones. */
function documentedShapes() {
  const blocks = [...read('docs/command-line.md').matchAll(/^```text\n([^]*?)^```/gm)];
  const lines = blocks.flatMap(([, block]) => block.replace(/\n +/g, ' ').trim().split('\n'));
  return lines.map((line) => {
    const [, name, rest] = /^hailtree((?: [a-z]+(?= |$))+)(.*)$/.exec(line);
    const general = rest.replace(/[A-Z][A-Z_]*/g, 'X');
    const positionals = general.split(/\[?--/)[0].match(/\S+/g) ?? [];
    const flags = general.match(/--[a-z-]+( (X|[a-z-]+(\|[a-z-]+)+))?/g) ?? [];
    return [name.trim(), { positionals, flags: flags.map((flag) => flag.replace(/ .*/, ' X')).sort() }];
  });
}

describe('the documented command line', () => {
  const commands = realCommands();

  it('has every command, argument and flag, and no other', () => {
    const real = [...commands].map(([name, command]) => [name, shapeOf(command)]);
    assert.deepEqual(Object.fromEntries(documentedShapes()), Object.fromEntries(real));
  });

  it('is the one that all pages and messages use', () => {
    const files = ['docs', 'src'].flatMap((folder) =>
      fs.readdirSync(path.join(PROJECT, folder), { recursive: true }).map((name) => path.join(folder, name)),
    );
    const texts = ['README.md', ...files].filter(
      (file) => /\.(md|tsx?)$/.test(file) && fs.existsSync(path.join(PROJECT, file)),
    );
    const wrong = texts.flatMap((file) =>
      [...read(file).matchAll(/(?:`|^)hailtree ([a-z][^`\n]*)/gm)].flatMap(([, typed]) => {
        const words = typed.replace(/"[^"]*"|'[^']*'| [|#] .*/g, '').split(/[\s\\|[\]]+/);
        const command = commands.get(words.slice(0, 2).join(' ')) ?? commands.get(words[0]);
        const isGroup =
          !/^[a-z]/.test(words[1] ?? '') && [...commands.keys()].some((name) => name.startsWith(`${words[0]} `));
        const flags = words.filter((word) => /^--\w/.test(word) && word !== '--help');
        const isReal = command ? flags.every((flag) => command.options.some(({ long }) => long === flag)) : isGroup;
        return isReal ? [] : `${file}: hailtree ${typed}`;
      }),
    );
    assert.deepEqual(wrong, []);
  });

  it('describes each of them in --help', () => {
    for (const [name, command] of commands) {
      assert.ok(command.description(), name);
      for (const { flags, description } of command.options) assert.ok(description, `${name} ${flags}`);
    }
  });
});
