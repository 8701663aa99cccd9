import type { Host } from '../host';
import type { SessionTarget } from '../pick-session';
import { answerSession } from './answer';
import { registerHook } from './hook';
import { followReplies, lendTerminals, replyToSession } from './reply';

/** Answering and replying to sessions that run in terminals. */
export function registerTerminal(host: Host): void {
  host.command('hailtree.answerSession', (target?: SessionTarget) => answerSession(host, target));
  host.command('hailtree.replyToSession', (target?: SessionTarget) => replyToSession(host, target));
  registerHook(host);
  followReplies(host);
  lendTerminals(host);
}
