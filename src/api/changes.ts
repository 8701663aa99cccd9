import type { ChangedFile } from '../git/changes';
import { method, text } from './define';

export type { ChangedFile };

export interface ReviewedFile extends ChangedFile {
  /** The names of the other agents, and the ids of the other live sessions, that have changed it too. */
  alsoChangedBy: string[];
  /** In a shared checkout: whether this session's edit tools have changed it. Null in a worktree that is its own. */
  editedHere: boolean | null;
}

/** All that differs from the base: committed, uncommitted and new. */
export interface Changes {
  /** The agent, if the target is an agent's name, or a session that an agent drives. */
  agent: string | null;
  sessionId: string | null;
  /** What a person calls the target. */
  name: string;
  /** The checkout's top folder. */
  checkout: string;
  /** A commit. Null if the repository had none then. */
  base: string | null;
  files: ReviewedFile[];
}

/** An agent's name, or a live or past session's id or the start of that. Outside git it fails with `not-a-repository`. */
const target = { target: text };

export const CHANGE_METHODS = {
  'changes/list': method('read-sessions', target).returns<Changes>(),
  /** The same with a patch that `git apply` takes, binary files included. It is bytes, since a file may be in any encoding. It can be `too-large`. */
  'changes/patch': method('read-sessions', target).returns<Changes & { patchBase64: string }>(),
  /** A file as it is in the `base` of a list. */
  'changes/original': method('read-sessions', { ...target, base: text, path: text }).returns<{ base64: string }>(),
};
