import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { Emitter } from '../base/emitter';
import { HailtreeError } from '../base/errors';
import { readReplaced } from '../claude/replaced-file';
import { type Answer, type Ask, questionsOf, type Settlement } from '../conversation/asks';
import { formOf } from '../conversation/forms';
import { checkedValues } from './form-values';

const EXPIRY_MS = 12 * 60 * 60 * 1000;
const REMEMBERED_SETTLEMENTS = 200;
const CHANGED_FILE: Settlement = {
  outcome: 'deny',
  by: 'changed-file',
  message: 'The file changed while this waited for approval. Read it again before you write it.',
};

interface OpenAsk {
  ask: Ask;
  onSettled: (settlement: Settlement) => void;
  timer: NodeJS.Timeout;
}

/** The open asks of agents and terminal sessions. Each is settled exactly once, by whatever comes first. */
export class AskBoard {
  private readonly opened = new Emitter<Ask>();
  private readonly settled = new Emitter<{ ask: Ask; settlement: Settlement }>();
  readonly onDidOpen = this.opened.event;
  readonly onDidSettle = this.settled.event;

  private readonly asks = new Map<string, OpenAsk>();
  /** So that a late answer can be told who was faster. */
  private readonly settlements = new Map<string, Settlement>();

  constructor(private readonly expiryMs = EXPIRY_MS) {}

  /** `onSettled` is called once, also when the ask expires or is withdrawn. */
  open(request: Omit<Ask, 'id' | 'machine' | 'createdAt'>, onSettled: (settlement: Settlement) => void): Ask {
    const replaced = readReplaced(request);
    // Short enough to type, and random, so that a button left from an earlier runner cannot settle a new ask.
    const id = randomBytes(5).toString('hex');
    const ask = { id, machine: null, ...request, ...(replaced && { replaced }), createdAt: new Date().toISOString() };
    // Hailtree never decides for a terminal session: its own dialog is still there.
    const expiry: Settlement = ask.agent
      ? { outcome: 'deny', by: 'timeout', message: 'Nobody answered within 12 hours.' }
      : { outcome: 'withdrawn', by: 'timeout' };
    const timer = setTimeout(() => this.settle(ask.id, expiry), this.expiryMs).unref();
    this.asks.set(ask.id, { ask, onSettled, timer });
    this.opened.fire(ask);
    return ask;
  }

  list(): Ask[] {
    return [...this.asks.values()].map(({ ask }) => ask);
  }

  answer(id: string, { decision, message, choices }: Answer, by: string): void {
    const ask = this.asks.get(id)?.ask;
    if (!ask) throw this.notOpen(id);
    checkAnswer(ask, { decision, message, choices });
    // Claude Code would overwrite the change, unless the model had read the file.
    if (decision !== 'deny' && ask.replaced && !isDeepStrictEqual(readReplaced(ask), ask.replaced)) {
      this.settle(id, CHANGED_FILE);
      const message =
        'The file has changed since this was asked, so nothing was written. The model is told to read it again.';
      throw new HailtreeError('ask-settled', message);
    }
    const form = decision === 'allow' ? formOf(ask) : undefined;
    this.settle(id, { outcome: decision, by, message, choices: form ? checkedValues(form, choices) : choices });
  }

  /** Takes back an ask that needs no answer any more. It does nothing to one that is settled. */
  withdraw(id: string, by: string | null = null): void {
    this.settle(id, { outcome: 'withdrawn', by });
  }

  private settle(id: string, settlement: Settlement): void {
    const open = this.asks.get(id);
    if (!open) return;
    this.asks.delete(id);
    clearTimeout(open.timer);
    this.settlements.set(id, { outcome: settlement.outcome, by: settlement.by });
    for (const old of [...this.settlements.keys()].slice(0, -REMEMBERED_SETTLEMENTS)) this.settlements.delete(old);
    try {
      open.onSettled(settlement);
    } finally {
      this.settled.fire({ ask: open.ask, settlement });
    }
  }

  private notOpen(id: string): HailtreeError {
    const settlement = this.settlements.get(id);
    if (!settlement) {
      return new HailtreeError('ask-not-found', `No ask has the id ${id}. \`hailtree asks\` lists the open ones.`);
    }
    if (settlement.by === 'hand-back') {
      return new HailtreeError('ask-settled', 'This went back to its terminal. Answer it there.');
    }
    const verb = { allow: 'allowed', always: 'allowed', deny: 'denied', withdrawn: 'withdrawn' }[settlement.outcome];
    return new HailtreeError('ask-settled', `This was already ${verb}${settlement.by ? ` (${settlement.by})` : ''}.`);
  }
}

function checkAnswer(ask: Ask, { decision, message, choices }: Answer): void {
  if (ask.kind === 'form' && message?.trim()) {
    throw new HailtreeError('no-message', 'An MCP server takes no message with a denial. Deny the form without one.');
  }
  if (decision === 'always' && ask.rules.length === 0) {
    throw new HailtreeError('no-rule', 'Claude Code suggests no rule for this request. Allow it once, or deny it.');
  }
  if (decision === 'deny') return;
  for (const [index, { question, options, multiSelect }] of questionsOf(ask).entries()) {
    const chosen = choices?.[index]?.filter((choice) => choice.trim()).length ?? 0;
    if (chosen === 1 || (chosen > 1 && multiSelect)) continue;
    const labels = options.map(({ label }) => label).join(', ');
    const count = multiSelect ? 'at least one choice' : 'one choice';
    throw new HailtreeError('choice-needed', `"${question}" needs ${count}: ${labels}, or an answer of your own.`);
  }
}
