import type { Host } from '../host';
import { registerNewSession } from './new-session';
import { registerRestore } from './restore';
import { registerRowActions } from './row-actions';

/** What the menus of the Sessions view offer. */
export function registerActions(host: Host): void {
  registerRowActions(host);
  registerRestore(host);
  registerNewSession(host);
}
