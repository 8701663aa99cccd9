// Which transcript belongs to which process, where the registry does not say. Nothing records it, so this is inference.

export interface Seeker {
  pid: number;
  startedAt: number;
  /** The session that its command line names, or that it was last seen with. */
  sessionId?: string;
}

export interface Candidate {
  sessionId: string;
  /** The times of its first and last conversational record, and of the last write of any kind. */
  beganAt: number;
  activeAt: number;
  writtenAt: number;
  followsClear: boolean;
}

/** The transcripts that one process wrote, one after another, with `/clear` between them. */
interface Chain<C> {
  links: C[];
  first: C;
  last: C;
}

/** Start times are known only to a few hundredths of a second. */
export const START_SLACK_MS = 50;

/** Pairs the processes and the transcripts of one folder, one to one. The result is by pid. */
export function matchTranscripts<C extends Candidate>(seekers: Seeker[], candidates: C[]): Map<number, C> {
  const matches = new Map<number, C>();
  let chains = chainsOf(candidates).sort((a, b) => b.last.activeAt - a.last.activeAt);
  const youngestFirst = seekers.toSorted((a, b) => b.startedAt - a.startedAt || b.pid - a.pid);
  const pair = (choose: (seeker: Seeker) => Chain<C> | undefined): void => {
    for (const seeker of youngestFirst) {
      const chain = matches.has(seeker.pid) ? undefined : choose(seeker);
      if (!chain) continue;
      matches.set(seeker.pid, chain.last);
      chains = chains.filter((other) => other !== chain);
    }
  };
  const isAfterStart = (time: number, seeker: Seeker): boolean => time >= seeker.startedAt - START_SLACK_MS;

  pair((seeker) => chains.find(({ links }) => links.some(({ sessionId }) => sessionId === seeker.sessionId)));
  // With more transcripts than processes, those that fell silent first belong to sessions that have ended.
  const recent = chains.slice(0, seekers.length - matches.size);
  pair((seeker) =>
    chains
      .filter((chain) => recent.includes(chain) && isAfterStart(chain.first.beganAt, seeker))
      .sort((a, b) => b.first.beganAt - a.first.beganAt)
      .at(0),
  );
  // What is left may have been resumed: it is older than its process.
  pair((seeker) => chains.find(({ last }) => isAfterStart(last.writtenAt, seeker)));
  return matches;
}

/**
 * For CLIs whose registry entry keeps its first session id after `/clear`. `own` is each process's transcript as far
 * as is known; the result holds the later one, by pid, wherever only one process can have started it.
 */
export function followClears<C extends Candidate>(
  seekers: (Seeker & { own?: Candidate })[],
  candidates: C[],
): Map<number, C> {
  const matches = new Map<number, C>();
  for (const candidate of candidates.filter(({ followsClear }) => followsClear).sort(byBeginning)) {
    const [owner, rival] = seekers.filter(
      ({ pid, startedAt, own }) =>
        ((matches.get(pid) ?? own)?.activeAt ?? 0) <= candidate.beganAt &&
        startedAt - START_SLACK_MS <= candidate.beganAt,
    );
    if (owner && !rival) matches.set(owner.pid, candidate);
  }
  return matches;
}

/** A transcript that begins with `/clear` is taken to continue the one that was in use just before. */
function chainsOf<C extends Candidate>(candidates: C[]): Chain<C>[] {
  const chains: Chain<C>[] = [];
  for (const candidate of candidates.toSorted(byBeginning)) {
    const [cleared] = chains
      .filter(({ last }) => candidate.followsClear && last.activeAt <= candidate.beganAt)
      .sort((a, b) => b.last.activeAt - a.last.activeAt);
    if (cleared) Object.assign(cleared, { links: [...cleared.links, candidate], last: candidate });
    else chains.push({ links: [candidate], first: candidate, last: candidate });
  }
  return chains;
}

function byBeginning(a: Candidate, b: Candidate): number {
  return a.beganAt - b.beganAt;
}
