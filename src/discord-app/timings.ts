import { asNumber, parseObject } from '../base/json';
import type { Environment } from '../base/paths';
import { discordApi } from './application';

const TIMINGS = {
  /** Discord allows about five edits in five seconds in a channel. */
  editGapMs: 1200,
  /** Typing shows for ten seconds, and nothing ends it sooner. */
  typingMs: 8000,
  /** The first wait after a request that failed. It doubles with each failure. */
  retryMs: 1000,
  /** Discord's own least time between two logins. It doubles when there are many. */
  loginGapMs: 5000,
  /** The first wait before a bridge that has ended is started again. It doubles in a crash loop. */
  restartMs: 500,
  /** How long the bridge outlasts the last client that wanted it: long enough for a window to reload. */
  graceMs: 30_000,
};

export type DiscordTimings = typeof TIMINGS;

/**
 * How long the bridge waits. Tests replace some of these with a JSON object in HAILTREE_TEST_DISCORD_TIMINGS. That counts
 * only for a Discord on loopback, since the real one resets the token of a bot that is too quick.
 */
export function discordTimings(env: Environment): DiscordTimings {
  const timings = { ...TIMINGS };
  if (!isOnLoopback(discordApi(env))) return timings;
  const given = parseObject(env.HAILTREE_TEST_DISCORD_TIMINGS ?? '');
  for (const name of Object.keys(timings) as (keyof DiscordTimings)[]) {
    timings[name] = asNumber(given?.[name]) ?? timings[name];
  }
  return timings;
}

function isOnLoopback(url: string): boolean {
  return URL.canParse(url) && new URL(url).hostname === '127.0.0.1';
}
