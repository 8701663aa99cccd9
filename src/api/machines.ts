import * as z from 'zod/mini';
import type { MachineEntry } from '../sessions/machine-entry';
import { count, flag, method, optionalText, text } from './define';

/** A machine that this one follows over ssh. */
export interface Machine extends MachineEntry {
  reachable: boolean;
  /** Its runner's, as last seen. */
  version: string | null;
  /** Why it cannot be reached, and what to do about it. Null also until the first try has ended. */
  problem: string | null;
  /** Null while it is reachable, and if it never was. */
  seenAt: string | null;
  /** Whether the prompts of its terminal sessions come to Hailtree. */
  hasHook: boolean;
  /** How far its clock, by which all its times go, is ahead of this one. */
  aheadMs: number;
}

export const MACHINE_METHODS = {
  /** `waitMs` is for those whose first try has not ended. `retry` tries all that are not reachable at once. */
  'machine/list': method('read-sessions', { waitMs: z.optional(count), retry: flag }).returns<Machine[]>(),
  /** Only one that answers is added. Without `ssh`, `name` is the destination too. */
  'machine/add': method('choose-machines', { name: text, ssh: optionalText, command: optionalText }).returns<Machine>(),
  /** Nothing on it is changed. */
  'machine/remove': method('choose-machines', { name: text }).returns<Machine[]>(),
  /** The other machine that has an open ask or a queued reply with this id, or a live session whose id starts so. */
  'machine/find': method('read-sessions', { id: text }).returns<{ machine: string | null; unreachable: string[] }>(),
};

export interface MachineEvents {
  /** What `machine/list` gives from now on. */
  'machine/changed': { machines: Machine[] };
  /** Its rows, asks and agents are current again. A client sets its watches there up anew. */
  'machine/reached': { machine: string };
  /** With `removed`, it does not come back. */
  'machine/lost': { machine: string; problem: string; removed?: true };
}
