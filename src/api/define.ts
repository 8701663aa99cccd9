// The files that define methods load zod, which only the runner needs. Clients import nothing but types from them.
import * as z from 'zod/mini';
import type { Capability } from './capabilities';

/** All that there is to say of a method. Its types, its checks and the demand for a handler follow from this. */
export interface Definition<Schema = z.ZodMiniObject, Result = unknown> {
  needs: Capability;
  params: Schema;
  /** Only a type. */
  result?: Result;
}

interface Draft<Schema> extends Definition<Schema, void> {
  returns<Result>(): Definition<Schema, Result>;
}

/** Defines a method by the capability that it needs and the fields of its parameters. */
export function method<Shape extends z.core.$ZodShape = Record<never, never>>(
  needs: Capability,
  fields?: Shape,
): Draft<z.ZodMiniObject<Shape>> {
  const definition = { needs, params: z.object(fields as Shape) };
  return { ...definition, returns: () => definition };
}

export const text = z.string();
export const optionalText = z.optional(text);
export const flag = z.optional(z.boolean());
export const seconds = z.number().check(z.nonnegative());
export const time = z.iso.datetime({ precision: 3 });
