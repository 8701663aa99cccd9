import * as z from 'zod/mini';
import { handle, place } from '../conversation/handles';
import type { ChangedFile } from '../git/changes';
import { count, method, text, textOrNull } from './define';

export type { ChangedFile };

export const changedFile = z.object({
  path: text,
  status: z.enum(['added', 'modified', 'deleted', 'renamed']),
  from: textOrNull,
  added: count,
  removed: count,
  isBinary: z.boolean(),
  isSubmodule: z.optional(z.literal(true)),
} satisfies Record<keyof ChangedFile, z.ZodMiniType>);

const reviewedFile = z.extend(changedFile, {
  /** The names of the other agents, and the ids of the other live sessions, that have changed it too. */
  alsoChangedBy: z.array(handle),
  /** In a shared checkout: whether this session's edit tools have changed it. Null in a worktree that is its own. */
  editedHere: z.nullable(z.boolean()),
});

/** All that differs from the base: committed, uncommitted and new. */
const changes = z.object({
  /** The agent, if the target is an agent's name, or a session that an agent drives. */
  agent: z.nullable(handle),
  sessionId: z.nullable(handle),
  /** What a person calls the target. */
  name: text,
  /** The checkout's top folder. */
  checkout: place,
  /** A commit. Null if the repository had none then. */
  base: textOrNull,
  files: z.array(reviewedFile),
});

export type ReviewedFile = z.infer<typeof reviewedFile>;
export type Changes = z.infer<typeof changes>;

/** An agent's name, or a live or past session's id or the start of that. Outside git it fails with `not-a-repository`. */
const target = { target: handle };

export const CHANGE_METHODS = {
  'changes/list': method('read-sessions', target).answers(changes),
  /** The same with a patch that `git apply` takes, binary files included. It is bytes, since a file may be in any encoding. It can be `too-large`. */
  'changes/patch': method('read-sessions', target).answers(z.extend(changes, { patchBase64: text })),
  /** A file as it is in the `base` of a list. */
  'changes/original': method('read-sessions', { ...target, base: text, path: text }).answers(
    z.object({ base64: text }),
  ),
};
