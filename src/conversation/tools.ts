import type * as z from 'zod/mini';
import type { inputPathSchema, toolDetailSchema, toolUseSchema } from './event-schema';
import { oneLine } from './safe-text';

/** What a tool call and an ask have in common. */
export type ToolUse = z.infer<typeof toolUseSchema>;
export type ToolDetail = z.infer<typeof toolDetailSchema>;
export type InputPath = z.infer<typeof inputPathSchema>;

/** The text that a detail points to. */
export function textAt(input: ToolUse['input'], path: InputPath | undefined): string | undefined {
  const value = path?.reduce<unknown>((parent, key) => (parent as Record<string, unknown> | null)?.[key], input);
  return typeof value === 'string' ? value : undefined;
}

export function commandOf({ input, detail }: ToolUse): string | undefined {
  return detail.kind === 'command' ? textAt(input, detail.command) : undefined;
}

export function planOf({ input, detail }: ToolUse): string | undefined {
  return detail.kind === 'plan' ? textAt(input, detail.plan) : undefined;
}

/** The fields that would go unseen if only the command, plan or diff were shown. */
export function otherFields({ input, detail }: ToolUse): ToolUse['input'] {
  return Object.fromEntries(Object.entries(input).filter(([name]) => !detail.covers.includes(name)));
}

export function toolSubject({ subject }: ToolDetail, max = 200): string {
  return oneLine(subject, max);
}

/** `Bash: npm test` */
export function toolLabel(name: string, { subject }: ToolDetail, max = 200): string {
  return oneLine(subject ? `${name}: ${subject}` : name, max);
}
