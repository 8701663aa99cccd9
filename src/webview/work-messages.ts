// What the panel and Needs You both say of changed files and of a set-up.
import * as z from 'zod/mini';

const text = z.string();

export const workSchema = z.object({
  /** `+12 −3` */
  figures: text,
  /** Who else changes some of the same files: in one line, and with all that is known. */
  overlap: z.optional(z.object({ line: text, detail: text })),
  /** Only a worktree agent's work can be merged, and only between its turns. */
  merge: z.optional(z.enum(['offered', 'busy'])),
});

export const workActionSchema = z.enum(['review', 'merge']);
export const setupActionSchema = z.enum(['retry-setup', 'change-setup', 'skip-setup']);

export const SETUP_LABELS: Record<SetupAction, string> = {
  'retry-setup': 'Retry',
  'change-setup': 'Change command…',
  'skip-setup': 'Skip',
};

export type Work = z.infer<typeof workSchema>;
export type WorkAction = z.infer<typeof workActionSchema>;
export type SetupAction = z.infer<typeof setupActionSchema>;
