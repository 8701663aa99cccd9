// Work in a linked worktree belongs to the repository's main checkout.
import path from 'node:path';
import { isInside } from '../../base/paths';
import { gitFacts } from '../../sessions/git';

export interface Checkout {
  worktree: string;
  repo: string;
}

export type Checkouts = (cwd: string) => Checkout | undefined;

/** Where Claude Code makes its worktrees. It removes them after use, and then only the path tells. */
const CLAUDE_WORKTREE = /^(.+?)[\\/]\.claude[\\/]worktrees[\\/][^\\/]+/;

/** Looks each folder up once. */
export function checkouts(): Checkouts {
  const known = new Map<string, Checkout | undefined>();
  return (cwd) => {
    if (!known.has(cwd)) known.set(cwd, checkoutOf(cwd));
    return known.get(cwd);
  };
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
