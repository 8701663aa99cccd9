import { oneLine } from './safe-text';

const MAX_LENGTH = 32;
/** Letters that do not come apart into a plain letter and an accent. */
const LETTERS: Record<string, string> = { ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', đ: 'd', ð: 'd', þ: 'th', ł: 'l', ı: 'i' };
/** Windows cannot have a folder with one of these names. */
const DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)$/;

/** The name that a typed one stands for: "Code Prüfer" is `code-prufer`. It may still have an `agentNameProblem`. */
export function foldAgentName(typed: string): string {
  return typed
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(/[ßæœøđðþłı]/g, (letter) => LETTERS[letter] ?? letter)
    .trim()
    .replace(/[\s_]+/g, '-');
}

/** Why a typed name cannot be an agent's, if it cannot. */
export function agentNameProblem(typed: string): string | undefined {
  const name = foldAgentName(typed);
  const rule = `An agent's name is 1 to ${MAX_LENGTH} letters (a-z), digits and hyphens`;
  const stray = /[^a-z0-9-]/u.exec(name)?.[0];
  if (stray) return `${rule}, so it cannot hold "${oneLine(stray)}".`;
  if (name.length === 0) return `${rule}.`;
  if (name.length > MAX_LENGTH) return `${rule}, and this one has ${name.length}.`;
  if (name.startsWith('-')) return `${rule}, and starts with a letter or a digit.`;
  return DEVICE.test(name) ? `Windows reserves the name "${name}". Choose another.` : undefined;
}
