// What the CLI leaves behind when a session ends. A signal leaves the same files as Ctrl+D: only its hook is told apart.
import path from 'node:path';
import { asNumber, asString, type JsonObject } from '../base/json';
import type { Environment } from '../base/paths';
import { RecordFeed } from './record-feed';

/** `/exit` is typed a moment before the session ends, or a question about its worktree before. */
const EXIT_MS = 60_000;

export function isEndHook(request: JsonObject): boolean {
  return request.hook_event_name === 'SessionEnd';
}

/** Whether a signal ended it, from the hook's input. */
export function wasSignalled(request: JsonObject): boolean {
  return request.reason === 'other';
}

/** From the hook's environment, since the registry's entry has gone by then. */
export function ranInTerminal(env: Environment): boolean {
  return env.CLAUDE_CODE_ENTRYPOINT === 'cli' && !env.CLAUDE_JOB_DIR;
}

/** How a transcript ends: with the record of an exit, cut off, or by going on as another session. */
export async function closingOf(transcript: string): Promise<'orderly' | 'abrupt' | 'moved'> {
  const types: unknown[] = [];
  await new RecordFeed(transcript).rewindWhile(({ type }) => {
    types.push(type);
    return type !== 'user' && type !== 'assistant';
  });
  return types.includes('continued-in') ? 'moved' : types[0] === 'cost-state' ? 'orderly' : 'abrupt';
}

/** Whether the last thing typed into a session, just before it ended, was a command to leave it. */
export async function typedExit(configDir: string, sessionId: string, endedAt: number): Promise<boolean> {
  let last: string | undefined;
  await new RecordFeed(path.join(configDir, 'history.jsonl')).rewindWhile((entry) => {
    if ((asNumber(entry.timestamp) ?? 0) < endedAt - EXIT_MS) return false;
    if (entry.sessionId === sessionId) last = asString(entry.display);
    return last === undefined;
  });
  return /^(\/?(exit|quit)|\/(clear|resume)\b.*|:w?q!?)$/.test(last?.trim() ?? '');
}
