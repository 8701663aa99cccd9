import type { Delivery } from '../api/terminal';

/** Which way a reply went, and what that means. */
export function deliveryText({ via, notTypedBecause }: Delivery): string {
  if (via === 'queued') return 'Your reply is queued. The session gets it when its turn has ended.';
  if (via !== 'inbox') return 'The session has your reply, typed into its terminal.';
  return `The session has your reply. It went through its inbox, because ${notTypedBecause}. The model takes it as a teammate's request, not as your own words.`;
}
