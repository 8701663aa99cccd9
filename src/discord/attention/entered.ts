import type { Ask } from '../../conversation/asks';
import type { Bridge } from '../bridge';
import type { ControlInteraction } from '../interactions';
import type { AskRecord } from '../records';

/** The record that keeps what has been entered for an ask so far. */
export function recordOf({ records }: Bridge, ask: Ask, { message }: ControlInteraction): AskRecord | undefined {
  // A choice can arrive before Discord's receipt for the message that it was made on.
  const clicked = message && { channelId: message.channelId, messageId: message.id, runId: ask.runId, hasPinged: true };
  return records.get('ask', ask.id) ?? clicked ?? undefined;
}

/** What was typed in a modal's field. Undefined for any other interaction, and for a field of another modal. */
export function fieldOf(interaction: ControlInteraction, name: string): string | undefined {
  const field = interaction.isModalSubmit() ? interaction.fields.fields.get(name) : undefined;
  return field && 'value' in field ? String(field.value).trim() : undefined;
}
