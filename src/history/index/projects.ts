// Work in a linked worktree belongs to the repository's main checkout.
import fs from 'node:fs';
import path from 'node:path';
import { parseObject } from '../../base/json';
import { isInside } from '../../base/paths';
import { readSmallFile, statOf } from '../../base/small-files';
import { gitFacts } from '../../sessions/git';

export interface Checkout {
  worktree: string;
  repo: string;
}

export type Checkouts = (cwd: string) => Checkout | undefined;

/** Where Claude Code makes its worktrees. It removes them after use, and then only the path tells. */
const CLAUDE_WORKTREE = /^(.+?)[\\/]\.claude[\\/]worktrees[\\/][^\\/]+/;

/** Looks each folder up once. A removed worktree no longer tells where it belonged, so that is noted outside the cache. */
export function checkouts(home: string): Checkouts {
  const file = path.join(home, 'checkouts.jsonl');
  const known = new Map<string, Checkout | undefined>();
  let noted: Checkout[] | undefined;

  function lookUp(cwd: string): Checkout | undefined {
    noted ??= readNotes(file);
    const before = noted.findLast((checkout) => inRepository(cwd, checkout) !== cwd);
    if (before && !statOf(cwd)) return before;
    const checkout = checkoutOf(cwd);
    if (checkout && (checkout.worktree !== before?.worktree || checkout.repo !== before.repo)) {
      noted.push(checkout);
      try {
        fs.appendFileSync(file, `${JSON.stringify(checkout)}\n`, { mode: 0o600 });
      } catch {
        // History is read also where nothing can be written.
      }
    }
    return checkout;
  }

  return (cwd) => {
    if (!known.has(cwd)) known.set(cwd, lookUp(cwd));
    return known.get(cwd);
  };
}

function readNotes(file: string): Checkout[] {
  return (readSmallFile(file) ?? '').split('\n').flatMap((line) => {
    const { worktree, repo } = parseObject(line) ?? {};
    return typeof worktree === 'string' && typeof repo === 'string' ? { worktree, repo } : [];
  });
}

function checkoutOf(cwd: string): Checkout | undefined {
  const facts = path.isAbsolute(cwd) ? gitFacts(cwd) : undefined;
  const [worktree, repo] = CLAUDE_WORKTREE.exec(cwd) ?? [];
  if (facts?.worktree && (!worktree || isInside(facts.worktree, worktree)))
    return { worktree: facts.worktree, repo: facts.repo };
  return worktree && repo ? { worktree, repo } : undefined;
}

/** The same place in the main checkout. */
export function inRepository(file: string, checkout: Checkout | undefined): string {
  if (!checkout || !file.startsWith(checkout.worktree)) return file;
  const rest = file.slice(checkout.worktree.length);
  return /^($|[\\/])/.test(rest) ? checkout.repo + rest : file;
}
