import { asArray, asString, isObject, type JsonObject } from '../base/json';
import { PLUGIN_NAME } from './workspace-plugin';

const COMMAND = /^\s*\/(\S+)/;

export interface SlashCommand {
  /** Its name, and then its aliases. */
  names: string[];
  /** It comes from the agent's workspace or project. */
  isOwn: boolean;
}

export interface Wording {
  text: string;
  verbatim: boolean;
  /** What its sender should know. */
  note?: string;
}

/** Reads the CLI's answer to `initialize`. */
export function slashCommandsIn({ commands }: JsonObject): SlashCommand[] {
  return asArray(commands)
    .filter(isObject)
    .map(({ name, aliases, source }) => ({
      names: [name, ...asArray(aliases)].flatMap((each) => asString(each) ?? []),
      isOwn: source === 'project' || String(name).startsWith(`${PLUGIN_NAME}:`),
    }));
}

/** What the CLI is sent for a prompt. A workspace's command also answers to its short name, unless another has that. */
export function wordingOf(
  prompt: string,
  commands: SlashCommand[],
  { verbatim = false, ownCommands = false }: { verbatim?: boolean; ownCommands?: boolean },
): Wording {
  const [start, typed = ''] = COMMAND.exec(prompt) ?? [];
  const named = (name: string): SlashCommand[] => commands.filter(({ names }) => names.includes(name));
  const name = named(typed).length > 0 ? typed : `${PLUGIN_NAME}:${typed}`;
  if (!start || named(name).length === 0 || (verbatim && !ownCommands)) return { text: prompt, verbatim };
  const rest = prompt.slice(start.length);
  if (!verbatim) return { text: name === typed ? prompt : `/${name}${rest}`, verbatim };
  if (named(name).every(({ isOwn }) => isOwn)) return { text: `/${name}${asWords(rest)}`, verbatim: false };
  return {
    text: prompt,
    verbatim,
    note: `/${typed} is none of this agent's own skills or commands, so it is passed on as words.`,
  };
}

/** A command's arguments cannot be marked as verbatim, and in them `@file` would be read and !`command` run. */
function asWords(text: string): string {
  return text.replace(/(?<!\w)@/g, '\\@').replace(/!(?=`)|(?<=`)(?=!)/g, '$&\\');
}
