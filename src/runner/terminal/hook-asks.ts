import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { HookCall } from '../../api/terminal';
import type { JsonObject } from '../../base/json';
import { hookOrigin } from '../../claude/hook-request';
import { askedIn, askFields, permissionDecision } from '../../claude/permission';
import type { Ask, Settlement } from '../../conversation/asks';
import type { Presence } from '../attention/presence';
import type { Peer, RunnerContext } from '../service';
import type { MarksFile } from '../sessions/marks-file';
import { PromptWatch } from './prompt-watch';

/** Polled, since an event that a file watcher missed would leave an ask that nobody can settle. */
const POLL_MS = 150;

interface Relay {
  call: HookCall;
  peer: Peer;
  watch: PromptWatch;
  ask?: Ask;
  end(decision: JsonObject | null): void;
}

/**
 * Puts hooks' requests on the ask board for as long as their dialogs are up. An answer goes to the one hook process
 * that brought the request, so it cannot settle any other.
 */
export class HookAsks {
  private readonly relays = new Set<Relay>();

  constructor(
    private readonly context: RunnerContext,
    readonly presence: Presence,
    readonly marks: MarksFile,
  ) {
    // Claude Code ends the hook when its dialog is cancelled.
    context.onDidDisconnect((peer) => {
      for (const relay of this.relays) if (relay.peer === peer) this.withdraw(relay, 'terminal');
    });
  }

  relay(call: HookCall, peer: Peer): Promise<JsonObject | null> {
    return new Promise((resolve, reject) => {
      const relay: Relay = {
        call,
        peer,
        watch: new PromptWatch(call),
        end: (decision) => {
          this.relays.delete(relay);
          resolve(decision);
        },
      };
      this.relays.add(relay);
      this.follow(relay).catch((error: Error) => {
        reject(error);
        this.withdraw(relay, null);
      });
    });
  }

  dispose(): void {
    for (const relay of this.relays) this.withdraw(relay, null);
  }

  private async follow(relay: Relay): Promise<void> {
    while (this.relays.has(relay)) {
      const state = await relay.watch.look();
      if (state === 'answered' || state === 'gone') return this.withdraw(relay, state === 'gone' ? null : 'terminal');
      if (state === 'shown' && this.relays.has(relay)) relay.ask ??= this.open(relay);
      await sleep(POLL_MS);
    }
  }

  private open(relay: Relay): Ask {
    const { request } = relay.call;
    const { sessionId = null, cwd = null } = hookOrigin(request);
    return this.context.asks.open({ agent: null, runId: null, sessionId, cwd, ...askFields(request) }, (settlement) =>
      this.settled(relay, settlement),
    );
  }

  private settled(relay: Relay, settlement: Settlement): void {
    if (settlement.outcome === 'withdrawn') return relay.end(null);
    relay.end(permissionDecision(relay.call.request, settlement));
    for (const other of this.relays) if (areTwins(other.call, relay.call)) other.watch.expectTwin();
  }

  private withdraw(relay: Relay, by: string | null): void {
    if (relay.ask) this.context.asks.withdraw(relay.ask.id, by);
    relay.end(null);
  }
}

function areTwins(a: HookCall, b: HookCall): boolean {
  return a.pid === b.pid && isDeepStrictEqual(askedIn(a.request), askedIn(b.request));
}
