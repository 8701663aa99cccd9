import type { Invocation } from '../claude/command-line';
import type { RegistryEntry } from '../claude/registry';
import type { ProcessInfo } from './system/table';
import type { Transcript } from './transcripts';

/** A process that holds a session, with all that was found about it. */
export interface Holder {
  process: ProcessInfo & Partial<Invocation>;
  cwd?: string;
  configDir?: string;
  entry?: RegistryEntry;
  /** Where the transcript is, or will be after the first prompt. */
  file?: string;
  transcript?: Transcript;
  /** The id that a background session had in its terminal. */
  formerId?: string;
  /** The members of its team that have processes of their own. */
  teammates?: Holder[];
}
