import { may } from '../../api/capabilities';
import type { HookCall } from '../../api/terminal';
import { type Dialog, hookOrigin } from '../../claude/hook-request';
import { readRegistryEntry } from '../../claude/registry';
import { isRunning } from '../../sessions/is-running';
import type { Presence } from '../attention/presence';
import type { Peer } from '../service';

export type HoldState = 'held' | 'hand-back' | 'gone';

/**
 * Says for how long to keep a request whose dialog waits for the hook: while the user is away, and can be reached. In
 * doubt it goes back, since the session then shows it as it would without Hailtree.
 */
export class HoldWatch {
  constructor(
    private readonly call: HookCall,
    private readonly place: Dialog['place'],
    private readonly presence: Pick<Presence, 'isAway'>,
    private readonly peers: ReadonlySet<Peer>,
  ) {}

  async look(): Promise<HoldState> {
    const { configDir, pid, request } = this.call;
    const entry = await readRegistryEntry(configDir, pid);
    if (!entry || !isRunning(pid)) return 'gone';
    // Subagents outlast `/clear`, but no row has their session any more.
    if (entry.sessionId !== hookOrigin(request).sessionId) return 'hand-back';
    const surfaces = [...this.peers].map(({ surface }) => surface);
    const canBeAnswered = surfaces.some((surface) => may(surface, 'answer'));
    // Only a window tells of a user who returns to Anthropic's extension, and nothing of one in Claude Desktop.
    const seesReturn = this.place === 'terminal' || (this.place === 'editor' && surfaces.includes('editor'));
    return canBeAnswered && seesReturn && (await this.presence.isAway()) ? 'held' : 'hand-back';
  }
}
