import type { Agent } from '../api/agents';
import { isInside } from '../base/paths';

export function trustedText(folder: string): string {
  return `Agents may now be made in ${folder} and below it, also from Discord.`;
}

/** What the user should know after taking `folder` off the list, which is now `trusted`. */
export function distrustedText(folder: string, trusted: string[], agents: Agent[]): string {
  const above = trusted.find((each) => isInside(folder, each));
  if (above) return `${folder} is off the list, but still trusted as a part of ${above}.`;
  const names = agents.filter(({ place, cwd }) => place === 'folder' && isInside(cwd, folder)).map(({ name }) => name);
  const staying = names.length > 0 ? ` These agents work there until they are deleted: ${names.join(', ')}.` : '';
  return `${folder} is no longer trusted.${staying}`;
}
