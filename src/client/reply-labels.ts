import type { Delivery } from '../api/terminal';

/** Which way a reply went, and what that means. */
export function deliveryText({ via, notTypedBecause, joinsTurn }: Delivery): string {
  if (via === 'queued') return 'Your reply is queued. The session gets it when its turn has ended.';
  const arrival = joinsTurn
    ? 'The session has your reply, and reads it after its current step.'
    : 'The session has your reply.';
  if (via !== 'inbox') return `${arrival} It was typed into its terminal.`;
  return `${arrival} It went through its inbox, because ${notTypedBecause}. The model takes it as a teammate's request.`;
}
