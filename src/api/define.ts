// The files that define methods load zod, which only the runner needs. Clients import nothing but types from them.
import * as z from 'zod/mini';
import type { Capability } from './capabilities';

/** All that there is to say of a method. Its types, its checks and the demand for a handler follow from this. */
export interface Definition<Schema = z.ZodMiniObject, Result = unknown> {
  needs: Capability;
  params: Schema;
  /** Only a type. */
  result?: Result;
  /** What another machine's answer is checked against. A method without it is never passed on to one. */
  answer?: z.ZodMiniType;
}

interface Draft<Schema> extends Definition<Schema, void> {
  returns<Result>(): Definition<Schema, Result>;
  /** The same for a method that also works on another machine. */
  answers<Result = void>(schema?: z.ZodMiniType<Result>): Definition<Schema, Result>;
}

/** Defines a method by the capability that it needs and the fields of its parameters. */
export function method<Shape extends z.core.$ZodShape = Record<never, never>>(
  needs: Capability,
  fields?: Shape,
): Draft<z.ZodMiniObject<Shape>> {
  const definition = { needs, params: z.object(fields as Shape) };
  return {
    ...definition,
    returns: () => definition,
    answers: (answer) => ({ ...definition, answer: answer ?? nothing }),
  };
}

const nothing = z.transform(() => undefined);

export const text = z.string();
export const optionalText = z.optional(text);
export const textOrNull = z.nullable(text);
export const count = z.number();
export const flag = z.optional(z.boolean());
export const seconds = z.number().check(z.nonnegative());
export const time = z.iso.datetime({ precision: 3 });
export const timeOrNull = z.nullable(time);
