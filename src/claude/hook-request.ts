import { asString, type JsonObject } from '../base/json';

/** The events that the hook is installed for. Version 0.1.0 had only the first. */
export const HOOK_EVENTS = ['PermissionRequest', 'Elicitation', 'SessionEnd'] as const;
export type HookEvent = (typeof HOOK_EVENTS)[number];

/** Where a hook's request comes from. `permission.ts` reads what it asks. */
export interface HookOrigin {
  sessionId?: string;
  cwd?: string;
  transcript?: string;
  fromSubagent: boolean;
}

export function isPermissionHook(request: JsonObject): boolean {
  return request.hook_event_name === 'PermissionRequest';
}

export function hookOrigin(request: JsonObject): HookOrigin {
  return {
    sessionId: asString(request.session_id),
    cwd: asString(request.cwd),
    transcript: asString(request.transcript_path),
    fromSubagent: Boolean(request.agent_id),
  };
}

/** What the hook prints to hand a decision to the CLI. */
export function hookOutput(decision: JsonObject): string {
  return JSON.stringify({ hookSpecificOutput: { hookEventName: 'PermissionRequest', decision } });
}
