import * as z from 'zod/mini';
import { count, method, optionalText, text } from './define';

export const COMMAND_METHODS = {
  /** Runs one of `COMMANDS_RUN_THERE`. It has no terminal, but its tables fit `columns`. */
  'command/run': method('run-commands', {
    /** For a client with `allMachines`. */
    machine: optionalText,
    args: z.array(text),
    columns: z.optional(count),
  }).answers(z.object({ stdout: text, stderr: text, code: z.int() })),
};
