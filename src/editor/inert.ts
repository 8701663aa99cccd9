import { plainText } from '../conversation/safe-text';

/**
 * Untrusted text for a notification, a quick pick or the status bar. VS Code makes a link of `[label](command:…)` and
 * an icon of `$(name)` there, and has no escape for either; an invisible joiner breaks them up.
 */
export function inert(text: string): string {
  return plainText(text).replace(/([\]$])\(/g, '$1\u2060(');
}
