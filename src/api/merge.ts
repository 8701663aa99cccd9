import type { Run } from './agents';
import type { ChangedFile } from './changes';
import { flag, method, optionalText, text } from './define';

/** What a merge does, or would. With `conflicts` or `inTheWay`, nothing has changed anywhere. */
export interface Merge {
  /** False for a dry run, and when there was nothing to bring. */
  merged: boolean;
  branch: string;
  into: string;
  /** What `into` is at afterwards. Null unless `merged`. */
  commit: string | null;
  /** The files in which the two branches conflict. */
  conflicts: string[];
  /** The files that it would change and that have uncommitted edits, or are untracked, in `checkout`. */
  inTheWay: string[];
  /** Where `into` is checked out, if anywhere. */
  checkout: string | null;
  /** What it brings. Empty if all is merged already. */
  files: ChangedFile[];
  /** How many commits the branch has that `into` lacks, and how many files are still to be committed. */
  commits: number;
  uncommitted: number;
  /** The message for the commits that it makes: the given one, or the one that it proposes. */
  message: string;
  /** Stands for all that is merged, and for where it goes. */
  digest: string;
}

export const MERGE_METHODS = {
  /** Commits what is uncommitted in the agent's worktree, and merges its branch. It fails with `agent-busy` while it works. */
  'agent/merge': method('use-agents', {
    name: text,
    squash: flag,
    message: optionalText,
    /** A local branch that becomes the agent's target, as when the one that it had is gone (`no-target`). */
    into: optionalText,
    dryRun: flag,
    /** The `digest` of what the user agreed to. If that no longer holds, it fails with `merge-changed`. */
    confirmed: optionalText,
  }).returns<Merge>(),
  /**
   * Commits the agent's work, starts to merge the target into its branch, and queues a message that has it resolve the
   * conflicts. It is refused as a merge is. `into` is as above, and `key` as in a message.
   */
  'agent/catch-up': method('use-agents', { name: text, into: optionalText, key: optionalText }).returns<Run>(),
};
