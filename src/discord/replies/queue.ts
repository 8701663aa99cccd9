import { errorMessage } from '../../base/errors';
import { deliveryText } from '../../client/reply-labels';
import { machineOf } from '../../conversation/machines';
import { placeOf } from '../attention/describe';
import { type Bridge, mayShow } from '../bridge';
import { type Post, preview, row, withText } from '../post';
import { withdrawButton } from './buttons';

/** Says in #needs-you what came of a reply that was queued from Discord, unless it was simply typed. */
export function reportQueuedReplies(bridge: Bridge): void {
  const { runner, server, poster, application, log } = bridge;
  runner.on('reply/concluded', (news) => {
    const { id, origin, cwd, text } = news.reply;
    if (origin !== 'discord' || !server.alertsId || !mayShow(bridge, 'transcript')) return;
    const place = placeOf(bridge, { machine: machineOf(id), cwd });
    let post: Post;
    if (news.outcome === 'failed') {
      const lead = `<@${application.ownerId}> ${place}\n⚠️ Your queued reply was not delivered. ${preview(news.problem, 500).text}`;
      post = { ...withText(lead, text), ping: application.ownerId, rows: [row(withdrawButton(id, 'Discard'))] };
    } else if (news.outcome === 'delivered' && news.delivery.via === 'inbox') {
      post = { content: `${place}\n-# ${deliveryText(news.delivery)}`, isSilent: true };
    } else return;
    poster.send(server.alertsId, `reply ${id}`, post).catch((error: unknown) => {
      log.warn(`Reporting on a queued reply failed: ${errorMessage(error)}`);
    });
  });
}
