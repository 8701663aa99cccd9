import { withAccounts } from '../sessions/config';
import { warn } from './output';

let hasWarned = false;

export function withAdded(own: string[]): string[] {
  return withAccounts(own, process.env, (problem) => {
    if (!hasWarned) warn(`hailtree: ${problem}`);
    hasWarned = true;
  });
}
