import { HailtreeError } from '../base/errors';

/** What a client may be allowed, each with the words that refuse it. */
const CAPABILITIES = {
  connect: 'Connecting',
  'read-sessions': 'Reading sessions',
  'mark-sessions': 'Marking a session',
  reply: 'Replying to a session',
  answer: 'Answering an ask',
  'use-agents': 'Using an agent',
  'be-bridge': 'Acting as the bridge',
  'relay-asks': "Relaying a terminal's ask",
  'be-window': 'Acting as a window',
  'control-runner': 'Starting or stopping the runner and the bridge',
  'lend-agents': 'Opening a conversation in a terminal',
  'trust-folders': 'Agreeing to a folder',
  'choose-accounts': 'Adding or removing an account',
  'choose-machines': 'Adding or removing a machine',
  'follow-machine': 'Following this machine',
  'steer-processes': "Ending a session's process or attaching to it",
  'use-files': 'Reading or writing a file',
  'run-commands': 'Running a command of Hailtree',
  'personal-preset': 'Choosing the preset "personal"',
  'allow-tools': 'Allowing tools',
  'choose-setup': 'Choosing a set-up command',
  'attach-paths': 'Attaching a file by its path',
  /** Without it a text is only words: no slash command, `!` or `@` mention in it takes effect. */
  'send-commands': 'Sending a command',
};

export type Capability = keyof typeof CAPABILITIES;
export type Surface = 'editor' | 'cli' | 'discord' | 'hook' | 'machine';

const ALL = Object.keys(CAPABILITIES) as Capability[];

/** What is not granted here is denied. */
const GRANTS: Record<Surface, Capability[]> = {
  editor: ALL,
  cli: ALL,
  discord: ['connect', 'read-sessions', 'mark-sessions', 'reply', 'answer', 'use-agents', 'be-bridge'],
  hook: ['connect', 'relay-asks'],
  /** Another machine's runner. Its own clients come as guests, each with its own surface. */
  machine: ['connect', 'read-sessions', 'follow-machine'],
};

/** A surface that this version does not know may only connect. */
export function may(surface: string, capability: Capability): boolean {
  return isKnown(surface) ? GRANTS[surface].includes(capability) : capability === 'connect';
}

export function demand(surface: string, capability: Capability): void {
  if (may(surface, capability)) return;
  const refusal = `${CAPABILITIES[capability]} is done in the editor or the shell.`;
  if (isKnown(surface)) throw new HailtreeError(`not-from-${surface}`, refusal);
  throw new HailtreeError('unknown-surface', `${refusal} A script of your own says hello with the surface "cli".`);
}

function isKnown(surface: string): surface is Surface {
  return Object.hasOwn(GRANTS, surface);
}
