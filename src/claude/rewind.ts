// Asks a CLI to go back to before one of its prompts.
import { HailtreeError } from '../base/errors';
import { asArray, asString } from '../base/json';
import { oneLine } from '../conversation/safe-text';
import type { StreamClient } from './stream-client';

/** Makes a headless CLI keep what its edit tools replace, as one in a terminal does. */
export const CHECKPOINTS = { CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING: 'true' };

/**
 * The files that differ from the prompt's checkpoint, among all that the session has ever edited. Undefined if the
 * prompt has none, as in the part of a conversation that a fork inherited.
 */
export async function filesToRewind(stream: StreamClient, promptId: string): Promise<string[] | undefined> {
  const { canRewind, filesChanged } = await stream.request('rewind_files', {
    user_message_id: promptId,
    dry_run: true,
  });
  return canRewind === true ? asArray(filesChanged).flatMap((file) => asString(file) ?? []) : undefined;
}

/** Overwrites or removes all of them, whoever has changed them. */
export async function rewindFiles(stream: StreamClient, promptId: string): Promise<void> {
  const { canRewind, error } = await stream
    .request('rewind_files', { user_message_id: promptId })
    .catch(({ cause, message }: Error) => ({ canRewind: false, error: cause ?? message }));
  if (canRewind !== true) throw refusal('put the files back', error);
}

/** `lastId` proves that the caller knows of all that goes. */
export async function rewindConversation(stream: StreamClient, promptId: string, lastId: string): Promise<void> {
  const fields = { target_message_uuid: promptId, last_seen_user_message_uuid: lastId };
  const { rewound, error } = await stream.request('rewind_conversation', fields);
  if (rewound !== true) throw refusal('go back to that message', error);
}

function refusal(action: string, error: unknown): HailtreeError {
  const reason = oneLine(asString(error) ?? 'no reason given');
  return new HailtreeError(
    'undo-refused',
    `Claude Code cannot ${action} (${reason}), so nothing was undone. Tell the agent what to take back instead.`,
  );
}
