import { errorMessage } from '../../base/errors';
import { saveAllowRules, workspaceFiles } from '../../claude/agent-settings';
import { askFields, decisionFor } from '../../claude/permission';
import type { Signal } from '../../claude/stream-reader';
import type { Ask, Settlement } from '../../conversation/asks';
import type { ConversationEvent } from '../../conversation/events';
import type { AskBoard } from '../ask-board';
import type { CliProcess } from '../process/cli-process';
import type { AgentRecord } from '../records';

type Request = Extract<Signal, { type: 'permission' }>;

export interface AskListener {
  show(event: ConversationEvent): void;
  onDidOpen(): void;
  onDidSettle(ask: Ask, settlement: Settlement, callId: string | undefined): void;
}

/** One agent's permission requests and forms, between its CLI and the ask board. */
export class OpenAsks {
  private readonly open = new Map<string, { askId: string; fromSubagent: boolean }>();

  constructor(
    private readonly agent: Readonly<AgentRecord>,
    private readonly board: AskBoard,
    private readonly listener: AskListener,
  ) {}

  get count(): number {
    return this.open.size;
  }

  /** `callId` is the conversation's last tool call, which need not be the one that asks. */
  add(
    { requestId, request, fromSubagent }: Request,
    cli: CliProcess,
    given: Pick<Ask, 'runId'> & Partial<Ask>,
    callId?: string,
  ): void {
    const { name, sessionId, cwd } = this.agent;
    const fields = { ...askFields(request, cwd), ...(!cli.takesRules && { rules: [] }) };
    const ask = this.board.open({ agent: name, sessionId, cwd, ...fields, ...given }, (settlement) => {
      this.open.delete(requestId);
      this.listener.show({ type: 'ask-settled', id: ask.id, settlement });
      if (settlement.outcome === 'always') this.saveRules(ask, cli);
      this.listener.onDidSettle(ask, settlement, callId);
      if (settlement.outcome !== 'withdrawn') cli.answer(requestId, decisionFor(request, settlement, cwd));
    });
    this.open.set(requestId, { askId: ask.id, fromSubagent });
    this.listener.show({ type: 'ask', ask });
    this.listener.onDidOpen();
  }

  withdraw(requestId: string): void {
    const open = this.open.get(requestId);
    if (open) this.board.withdraw(open.askId);
  }

  /** A subagent in the background goes on waiting for its answer when the turn that started it has ended. */
  withdrawAll({ exceptSubagents = false } = {}): void {
    for (const { askId, fromSubagent } of [...this.open.values()]) {
      if (!(exceptSubagents && fromSubagent)) this.board.withdraw(askId);
    }
  }

  private saveRules(ask: Ask, cli: CliProcess): void {
    try {
      const wasCurrent = cli.plan.again().key === cli.plan.key;
      saveAllowRules(workspaceFiles(this.agent.workspace).settings, ask.rules);
      // The answer gives the running CLI the same rules, so this edit is no reason to replace it.
      if (wasCurrent) cli.plan = cli.plan.again();
    } catch (error) {
      const text = `This was allowed, but the rule could not be saved. ${errorMessage(error)}`;
      this.listener.show({ type: 'notice', id: `${ask.id}:unsaved`, kind: 'error', text });
    }
  }
}
