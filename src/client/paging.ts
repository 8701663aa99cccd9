import type { ListedRun } from '../api/agents';
import type { Cursor, Page, Source } from '../api/conversations';
import type { RunnerApi } from '../api/methods';
import type { ConversationEvent } from '../conversation/events';

const RUNS_A_PAGE = 500;

/** An agent's newest runs, oldest first. */
export async function listRuns(runner: RunnerApi, agent: string, limit = Infinity): Promise<ListedRun[]> {
  let runs: ListedRun[] = [];
  while (runs.length < limit) {
    const wanted = Math.min(limit - runs.length, RUNS_A_PAGE);
    const page = await runner.call('run/summaries', { agent, limit: wanted, before: runs[0]?.runId });
    runs = [...page, ...runs];
    if (page.length < wanted) break;
  }
  return runs;
}

/** A conversation's pages, the newest first. It asks for no more of them than the caller gets through. */
export async function* pagesBackward(runner: RunnerApi, of: Source, pages = Infinity): AsyncGenerator<Page> {
  for (let before: Cursor | null | undefined; before !== null && pages > 0; pages--) {
    const page: Page = await runner.call('conversation/page', { of, before });
    yield page;
    before = page.earlier;
  }
}

/** Their events, the newest first. */
export async function* eventsBackward(
  runner: RunnerApi,
  of: Source,
  pages = Infinity,
): AsyncGenerator<ConversationEvent> {
  for await (const { events } of pagesBackward(runner, of, pages)) yield* events.reverse();
}
