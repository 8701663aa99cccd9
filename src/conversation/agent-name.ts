import { oneLine } from './safe-text';

const MAX_LENGTH = 32;
/** Letters that do not come apart into a plain letter and an accent. */
const LETTERS: Record<string, string> = { ß: 'ss', æ: 'ae', œ: 'oe', ø: 'o', đ: 'd', ð: 'd', þ: 'th', ł: 'l', ı: 'i' };
/** Windows cannot have a folder with one of these names. */
const DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)$/;

const NAME_WORDS = 3;
/** It leaves room for a number. */
const PROPOSED_LENGTH = 26;
/** English words that say nothing of a task. */
const FILLERS = new Set(
  (
    'a all also an and any are as at be by can could do does for from have hello hey hi i if in into is it its just ' +
    'lets like me my need of on or our please should so some that the their them then there these this to us want we ' +
    'when which will with would you your'
  ).split(' '),
);
/** Cyrillic and Greek, each letter with its Latin spelling. */
const SPELLINGS = new Map(
  (
    'аa бb вv гg ґg дd еe єye жzh зz иi іi јj кk лl мm нn оo пp рr сs тt уu фf хkh цts чch шsh щshch ъ ыy ь эe юyu яya ' +
    'αa βv γg δd εe ζz ηi θth ιi κk λl μm νn ξx οo πp ρr σs ςs τt υy φf χch ψps ωo'
  )
    .split(' ')
    .map((entry) => [entry[0], entry.slice(1)]),
);

/** A short name for the agent of a task: "Please fix the login bug" gives `fix-login-bug`, or else `fix-login-bug-2`. */
export function nameAfter(prompt: string, isFree: (name: string) => boolean): string {
  // Of an address or a path, the end says most.
  const start = prompt
    .trim()
    .slice(0, 500)
    .replace(/\S*[/\\](?=\w)/g, '');
  const words = foldAgentName(start)
    .replace(/['’]/g, '')
    .replace(/\p{L}/gu, (letter) => SPELLINGS.get(letter) ?? letter)
    .match(/[a-z0-9]+/g);
  const telling = (words ?? []).filter((word) => !FILLERS.has(word)).slice(0, NAME_WORDS);
  while (telling.length > 1 && telling.join('-').length > PROPOSED_LENGTH) telling.pop();
  let stem = telling.join('-').slice(0, PROPOSED_LENGTH);
  if (!/[a-z]/.test(stem) || DEVICE.test(stem)) stem = stem ? `task-${stem.slice(0, 20)}` : 'task';
  let name = stem;
  for (let n = 2; !isFree(name); n++) name = `${stem}-${n}`;
  return name;
}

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
