import { type Command, InvalidArgumentError, Option } from 'commander';
import type { AgentOptions } from '../../api/agents';
import { EFFORTS, parseUsd, PRESET_DESCRIPTIONS } from '../../client/agent-labels';

interface Flags {
  create(): Option[];
  update(): Option[];
  /** What is typed for no value. */
  none?: string;
}

const FLAGS: Record<keyof AgentOptions, Flags> = {
  permissions: {
    create: () => [preset('what it may do without asking; ask by default')],
    update: () => [preset('what it may do without asking')],
  },
  model: {
    create: () => [new Option('--model <model>', "an alias such as sonnet, or a model's full name").argParser(model)],
    update: () => [new Option('--model <model>', "an alias, a model's full name, or default").argParser(model)],
    none: 'default',
  },
  effort: { create: () => [effort()], update: () => [effort()], none: 'default' },
  dailyBudgetUsd: {
    create: () => [new Option('--daily-budget <usd>', 'the most that it may spend in a day').argParser(dollars)],
    update: () => [
      new Option('--daily-budget <usd>', 'the most that it may spend in a day, or none').argParser(dollarsOrNone),
    ],
    none: 'none',
  },
  bare: {
    create: () => [new Option('--bare', 'run Claude Code with --bare: few tools, no hooks, API keys only')],
    update: () => [
      new Option('--bare', 'run Claude Code with --bare'),
      new Option('--no-bare', 'run Claude Code without --bare'),
    ],
  },
};

/** Gives a command the flags for an agent's options. Returns what turns its parsed flags into the API's fields. */
export function addOptionFlags(
  command: Command,
  use: 'create' | 'update',
): <T>(parsed: T) => T & Partial<AgentOptions> {
  const added = Object.entries(FLAGS).map(([name, flags]) => ({ name, none: flags.none, options: flags[use]() }));
  for (const option of added.flatMap(({ options }) => options)) command.addOption(option);
  return <T>(parsed: T) => {
    const fields = Object.entries(parsed as object).map(([flag, value]: [string, unknown]) => {
      const own = added.find(({ options }) => options.some((option) => option.attributeName() === flag));
      return own ? [own.name, value === own.none ? null : value] : [flag, value];
    });
    return Object.fromEntries(fields) as T & Partial<AgentOptions>;
  };
}

/** `--permissions, --model or --bare` */
export function updateFlagNames(): string {
  const names = Object.values(FLAGS).flatMap((flags) => flags.update().map(({ long }) => long));
  return `${names.slice(0, -1).join(', ')} or ${names.at(-1)}`;
}

export function dollars(text: string): number {
  const amount = parseUsd(text);
  if (amount === undefined) throw new InvalidArgumentError('Give an amount of US dollars above zero, such as 2.50.');
  return amount;
}

function dollarsOrNone(text: string): number | 'none' {
  return text === 'none' ? text : dollars(text);
}

function preset(description: string): Option {
  return new Option('--permissions <preset>', description).choices(Object.keys(PRESET_DESCRIPTIONS));
}

function effort(): Option {
  return new Option('--effort <level>', 'how hard the model thinks').choices([...EFFORTS, 'default']);
}

function model(text: string): string {
  if (/^[^\s-]\S*$/.test(text.trim())) return text.trim();
  throw new InvalidArgumentError("Give an alias such as sonnet, or a model's full name.");
}
