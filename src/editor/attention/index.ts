import type { Host } from '../host';
import { registerAway } from './away';
import { registerGoTo } from './go-to';
import { InView } from './in-view';
import { registerMarks } from './marks';
import { registerNotifications } from './notifications';
import { reportWindow } from './window-report';

export function registerAttention(host: Host): void {
  const inView = new InView(host);
  reportWindow(host);
  registerAway(host);
  registerGoTo(host, inView);
  registerMarks(host, inView);
  registerNotifications(host, inView);
}
