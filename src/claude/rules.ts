import { HailtreeError } from '../base/errors';
import { oneLine } from '../conversation/safe-text';

/** The CLI's own flags take lists such as `Read,Bash(git log *) Edit`, so people type those here too. */
export function splitRules(list: string): string[] {
  const found = [''];
  let depth = 0;
  for (const piece of list.match(/\\.|./gs) ?? []) {
    depth += piece === '(' ? 1 : piece === ')' ? -1 : 0;
    if (depth === 0 && /^[\s,]$/.test(piece)) found.push('');
    else found[found.length - 1] += piece;
  }
  const bad = found.find((rule) => rule && (depth !== 0 || !/^(mcp__[\w*-]+|[A-Z]\w*)(\(.+\))?$/s.test(rule)));
  if (!bad) return found.filter(Boolean);
  const message = `"${oneLine(depth === 0 ? bad : list)}" is not a permission rule. A rule is a tool, as in Read, or a tool with a pattern, as in Bash(npm test *).`;
  throw new HailtreeError('usage', message);
}
