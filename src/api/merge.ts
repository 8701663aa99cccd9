import * as z from 'zod/mini';
import { handle, place } from '../conversation/handles';
import { runSchema } from './agents';
import { changedFile } from './changes';
import { count, flag, method, optionalText, text, textOrNull } from './define';

/** What a merge does, or would. With `conflicts` or `inTheWay`, nothing has changed anywhere. */
const merge = z.object({
  /** False for a dry run, and when there was nothing to bring. */
  merged: z.boolean(),
  branch: text,
  into: text,
  /** What `into` is at afterwards. Null unless `merged`. */
  commit: textOrNull,
  /** The files in which the two branches conflict. */
  conflicts: z.array(text),
  /** The files that it would change and that have uncommitted edits, or are untracked, in `checkout`. */
  inTheWay: z.array(text),
  /** Where `into` is checked out, if anywhere. */
  checkout: z.nullable(place),
  /** What it brings. Empty if all is merged already. */
  files: z.array(changedFile),
  /** How many commits the branch has that `into` lacks, and how many files are still to be committed. */
  commits: count,
  uncommitted: count,
  /** The message for the commits that it makes: the given one, or the one that it proposes. */
  message: text,
  /** Stands for all that is merged, and for where it goes. */
  digest: text,
});

export type Merge = z.infer<typeof merge>;

export const MERGE_METHODS = {
  /** Commits what is uncommitted in the agent's worktree, and merges its branch. It fails with `agent-busy` while it works. */
  'agent/merge': method('use-agents', {
    name: handle,
    squash: flag,
    message: optionalText,
    /** A local branch that becomes the agent's target, as when the one that it had is gone (`no-target`). */
    into: optionalText,
    dryRun: flag,
    /** The `digest` of what the user agreed to. If that no longer holds, it fails with `merge-changed`. */
    confirmed: optionalText,
  }).answers(merge),
  /**
   * Commits the agent's work, starts to merge the target into its branch, and queues a message that has it resolve the
   * conflicts. It is refused as a merge is. `into` is as above, and `key` as in a message.
   */
  'agent/catch-up': method('use-agents', { name: handle, into: optionalText, key: optionalText }).answers(runSchema),
};
