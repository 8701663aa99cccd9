import { asString, type JsonObject } from '../base/json';
import type { Environment } from '../base/paths';
import { formAskedIn, isElicitation } from './elicitation';
import type { RegistryEntry } from './registry';
import { readSubagentMeta, subagentFile } from './subagent-files';

/** The events that the hook is installed for. Version 0.1.0 had only the first. */
export const HOOK_EVENTS = ['PermissionRequest', 'Elicitation', 'SessionEnd'] as const;
export type HookEvent = (typeof HOOK_EVENTS)[number];

/** Where a hook's request comes from. `permission.ts` reads what it asks. */
export interface HookOrigin {
  sessionId?: string;
  cwd?: string;
  /** The transcript that has the call: for a subagent's request, the subagent's own. */
  transcript?: string;
  fromSubagent: boolean;
}

/** The session's own dialog for a request. */
export interface Dialog {
  place: 'terminal' | 'editor' | 'desktop';
  /** Claude Code shows it only once the hook has ended, and goes on saying `busy` until then. */
  isHeldBack: boolean;
}

/** By the registry's `entrypoint`. Any other session is headless, and would stand still while the hook waits. */
const PLACES = new Map<string | undefined, Dialog['place']>([
  ['cli', 'terminal'],
  ['claude-vscode', 'editor'],
  ['claude-desktop', 'desktop'],
  ['claude-desktop-3p', 'desktop'],
]);

export function isAskHook(request: JsonObject): boolean {
  return request.hook_event_name === 'PermissionRequest' || isElicitation(request);
}

export function hookOrigin(request: JsonObject): HookOrigin {
  const [transcript, subagentId] = [asString(request.transcript_path), asString(request.agent_id)];
  return {
    sessionId: asString(request.session_id),
    cwd: asString(request.cwd),
    transcript: transcript && subagentId ? subagentFile(transcript, subagentId) : transcript,
    fromSubagent: Boolean(subagentId),
  };
}

/** Undefined if there will be no dialog, if it is not known when it comes, or if Hailtree cannot show the request. */
export function dialogFor(request: JsonObject, { entrypoint, status }: RegistryEntry): Dialog | undefined {
  const place = PLACES.get(entrypoint);
  if (!place || !status) return undefined;
  if (isElicitation(request)) return formAskedIn(request) && { place, isHeldBack: true };
  const { fromSubagent, transcript } = hookOrigin(request);
  // A host is sent its subagents' requests at once, those from the background too.
  if (!fromSubagent || place !== 'terminal') return { place, isHeldBack: false };
  const isInBackground = transcript ? readSubagentMeta(transcript).isInBackground : undefined;
  return isInBackground === undefined ? undefined : { place, isHeldBack: isInBackground };
}

/** A headless run that a host's session starts inherits its entrypoint. Only the hook's environment tells them apart. */
export function isAttended({ place }: Dialog, env: Environment): boolean {
  return place === 'terminal' || env.CLAUDE_CODE_SESSION_ATTENDED === '1';
}

/** What the hook prints to hand a decision to the CLI. */
export function hookOutput(request: JsonObject, decision: JsonObject): string {
  const output = isElicitation(request) ? decision : { decision };
  return JSON.stringify({ hookSpecificOutput: { hookEventName: request.hook_event_name, ...output } });
}
