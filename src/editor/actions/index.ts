import type { Host } from '../host';
import { registerChanges } from './changes';
import { registerNewSession } from './new-session';
import { registerRowActions } from './row-actions';

/** What the menu of a row in the Sessions view offers. */
export function registerActions(host: Host): void {
  registerRowActions(host);
  registerChanges(host);
  registerNewSession(host);
}
