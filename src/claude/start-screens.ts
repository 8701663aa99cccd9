import { readPromptBox } from './prompt-box';

/** What the screen of a CLI shows that has no status in the registry. */
export type StartScreen =
  /** It does not start until a person has done `task`. */
  | { kind: 'dialog'; task: string }
  | { kind: 'picker' }
  /** It has started, so no such dialog is still to come. */
  | { kind: 'prompt' };

const DIALOGS: [words: RegExp, task: string][] = [
  [/Trust this folder\?|Yes, I trust this folder|Do you trust the files in this folder/, 'trust its folder'],
  [/Choose the text style|Syntax theme:/, 'choose a theme'],
  [/Select login method|Paste code here|Login successful/, 'log in'],
  [/Detected a custom API key/, 'confirm its API key'],
  [/running in Bypass Permissions mode/, 'accept the warning about bypassing permissions'],
  [/new MCP servers? found in/i, "approve the project's MCP servers"],
  [/Allow external CLAUDE\.md file imports/, 'allow imports from outside its folder'],
  [/Managed settings require approval/, 'approve the managed settings'],
  [/Settings (Error|Warning)|Configuration error/i, 'deal with a fault in its settings'],
  [/Security notes:|Use Claude Code's terminal setup|Loading development channels/, 'confirm a notice'],
];

export function readStartScreen(screen: string): StartScreen | undefined {
  if (readPromptBox(screen)) return { kind: 'prompt' };
  // A dialog opens with a rule. Above it may be what an earlier run has left, or a conversation that quotes anything.
  const words = (screen.split(/^─{8,}\s*$/m).at(-1) ?? '').replace(/\s+/g, ' ');
  if (/^ ?Resume session/i.test(words)) return { kind: 'picker' };
  const [, task] = DIALOGS.find(([pattern]) => pattern.test(words)) ?? [];
  return task ? { kind: 'dialog', task } : undefined;
}
