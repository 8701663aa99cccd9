import type { HookCall } from '../../api/terminal';
import { HookCalls } from '../../claude/hook-calls';
import { hookOrigin } from '../../claude/hook-request';
import { readRegistryEntry, type RegistryEntry } from '../../claude/registry';
import { isRunning } from '../../sessions/is-running';

/** A dialog that has not appeared by then is one that Claude Code holds back until the hook has ended. */
const APPEAR_MS = 3000;
/** A new dialog takes no keys for this long, so one that appears sooner after the hook is not yet the next one. */
const DEAF_MS = 700;

export type PromptState = 'coming' | 'shown' | 'answered' | 'gone';

/**
 * Follows the dialog that belongs to a hook's request. Claude Code tells the hook neither the tool call's id nor that
 * the user said yes, so this reads both off the registry and the transcript. In doubt the dialog counts as answered:
 * it is then still there in the terminal.
 */
export class PromptWatch {
  private readonly createdAt = performance.now();
  private readonly calls: HookCalls;
  private lastWaiting: RegistryEntry | undefined;
  private twins = 0;

  constructor(private readonly call: HookCall) {
    this.calls = new HookCalls(call.request, call.startedAt);
  }

  /** An identical, parallel request was answered through its own hook, so the next call to go ahead is that one. */
  expectTwin(): void {
    this.twins++;
  }

  async look(): Promise<PromptState> {
    const { configDir, pid, request, startedAt } = this.call;
    const entry = await readRegistryEntry(configDir, pid);
    if (!entry || entry.sessionId !== hookOrigin(request).sessionId || !isRunning(pid)) return 'gone';
    // Parallel calls share one `waiting`, so only the transcript tells that one of them was answered.
    if ((await this.calls.countDecided()) > this.twins) return 'answered';

    const changedAt = entry.statusUpdatedAt ?? 0;
    const last = this.lastWaiting;
    if (entry.status === 'waiting') {
      this.lastWaiting = entry;
      const isNew = last && last.waitingFor === entry.waitingFor && last.statusUpdatedAt !== entry.statusUpdatedAt;
      return isNew && changedAt > startedAt + DEAF_MS ? 'answered' : 'shown';
    }
    if (changedAt > startedAt) return 'answered';
    return performance.now() - this.createdAt > APPEAR_MS ? 'gone' : 'coming';
  }
}
