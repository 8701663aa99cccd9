import { readTeams, type Team } from '../claude/teams';
import type { Holder } from './holder';
import { isMidTurn } from './state';
import type { RunningSubagent } from './subagents';

/** A member that has finished says so at once, and its lead takes up its report about a second later. */
const REPORT_MS = 2000;
const UNANSWERED_MS = 5 * 60_000;

/** Takes the teammates that have processes of their own out of the list, and gives them to their leads. */
export function foldTeams(holders: Holder[]): Holder[] {
  const mates = holders.filter(({ process }) => process.teammate);
  if (mates.length === 0) return holders;
  const leads = holders.flatMap((holder) => (holder.process.teammate ? [] : { holder, team: teamOf(holder) }));
  return holders.filter((holder) => {
    const { teammate } = holder.process;
    const lead = leads.find(({ team }) => teammate && team?.name === teammate.team)?.holder;
    if (lead) lead.teammates = [...(lead.teammates ?? []), holder];
    return !lead;
  });
}

/** A lead's teammates, as children of its row. */
export function teammatesOf({ teammates = [] }: Holder): RunningSubagent[] {
  return teammates.flatMap(({ process: { teammate }, transcript }) => {
    if (!teammate || !transcript) return [];
    const { tail, file, sessionId } = transcript;
    const subagent = {
      id: sessionId,
      type: 'teammate',
      description: teammate.name,
      preview: tail.openCalls[0]?.label ?? tail.text ?? null,
      transcript: file,
      isWaiting: !isMidTurn(tail.step),
    };
    return { subagent, tail };
  });
}

/** The registry says `busy` of a lead for as long as a member has a pane, also one that only waits. */
export function isTeamAtRest(lead: Holder, subagents: RunningSubagent[]): boolean {
  const { entry, transcript } = lead;
  if (entry?.status !== 'busy' || !transcript) return false;
  // Esc before any output leaves no record, so a prompt that nothing has followed for minutes was taken back.
  const { step, at = 0 } = transcript.tail;
  if (isMidTurn(step) && !(step === 'prompt' && Date.now() - at > UNANSWERED_MS)) return false;
  if (subagents.some(({ subagent }) => !subagent.isWaiting)) return false;
  const team = teamOf(lead);
  if (!team?.paneMembers.length || Math.abs(Date.now() - team.changedAt) < REPORT_MS) return false;
  return team.paneMembers.every(({ isActive }) => !isActive);
}

function teamOf({ configDir, entry }: Holder): Team | undefined {
  if (!configDir || !entry) return undefined;
  // The team outlasts a `/clear`, which changes the session's id. A pid alone may be that of a lead that was killed.
  return readTeams(configDir).find(({ leadPid, leadSessionId, changedAt }) =>
    leadPid
      ? leadPid === entry.pid && changedAt > (entry.startedAt ?? 0) - REPORT_MS
      : leadSessionId === entry.sessionId,
  );
}
