// The fields of the API that name something on one machine. They change as a value crosses to another: see machines.ts.
import * as z from 'zod/mini';
import { bareId, barePath } from './machines';

export interface Translation {
  /** An agent's name, or the id of a session, a run, an ask, a reply or a schedule. */
  handle(id: string): string;
  /** The id of an entry in a conversation. */
  entry(id: string): string;
  /** A row's key. */
  key(key: string): string;
  place(file: string): string;
  /** What a `machine` field becomes. */
  machine: string;
}

/** Names all as its own machine does. A row keeps its key and its `machine`. */
export const AS_THERE: Partial<Translation> = { handle: bareId, entry: bareId, place: barePath };

/** zod hands its steps no context. Parsing is synchronous, so this is set for one value at a time. */
let current: Partial<Translation> = {};

function translatedBy(step: Exclude<keyof Translation, 'machine'>): z.ZodMiniString<string> {
  return z.string().check(z.overwrite((value) => current[step]?.(value) ?? value));
}

export const handle = translatedBy('handle');
export const entryId = translatedBy('entry');
export const rowKey = translatedBy('key');
export const place = translatedBy('place');
export const machineField = z
  .catch(z.nullable(z.string()), null)
  .check(z.overwrite((value) => current.machine ?? value));

/** Checks a value, and gives a copy with its handles translated. What the schema does not name is left out. */
export function translate<T>(
  schema: z.ZodMiniType<T>,
  value: unknown,
  translation: Partial<Translation>,
): z.core.util.SafeParseResult<T> {
  current = translation;
  try {
    return schema.safeParse(value);
  } finally {
    current = {};
  }
}

/** A list from which each item that is not understood is dropped alone, as one from a newer runner may be. */
export function listOf<T>(item: z.ZodMiniType<T>): z.ZodMiniType<T[]> {
  return z.pipe(
    z.array(z.unknown()),
    z.transform((items) => items.flatMap((each) => item.safeParse(each).data ?? [])),
  );
}
