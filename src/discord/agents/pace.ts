import { setTimeout as sleep } from 'node:timers/promises';
import { discordTimings } from '../../discord-app/timings';

/** Spaces out one channel's edits. discord.js would queue every edit, and fall ever further behind the text. */
export class Pace {
  private editedAt = -Infinity;
  private wroteAt = -Infinity;

  /** Awaited before looking at a stream, so that what is sent is the newest. */
  async beforeUpdate(): Promise<void> {
    await gapAfter(this.wroteAt);
  }

  async beforeEdit(): Promise<void> {
    await gapAfter(this.editedAt);
    this.editedAt = performance.now();
  }

  noteWrite(): void {
    this.wroteAt = performance.now();
  }
}

async function gapAfter(time: number): Promise<void> {
  const waitMs = time + discordTimings(process.env).editGapMs - performance.now();
  if (waitMs > 0) await sleep(waitMs);
}
