import type { BridgeConfig } from '../api/bridge';
import type { RunnerApi } from '../api/methods';
import type { Cell } from '../base/cell';

/** Whether the user is at the editor, which decides what may make a phone ring. */
export class Presence {
  private inactiveSince: string | null = null;

  private constructor(private readonly config: Cell<BridgeConfig>) {}

  static async follow(runner: RunnerApi, config: Cell<BridgeConfig>): Promise<Presence> {
    const presence = new Presence(config);
    runner.on('attention/presence', ({ inactiveSince }) => (presence.inactiveSince = inactiveSince));
    presence.inactiveSince = (await runner.call('attention/presence')).inactiveSince;
    return presence;
  }

  get isAway(): boolean {
    return this.inactiveSince !== null && hasPassed(this.config.value.settings.awayAfterSeconds, this.inactiveSince);
  }
}

export function hasPassed(seconds: number, since: string): boolean {
  return Date.now() - Date.parse(since) >= seconds * 1000;
}
