import type { ReadStream } from 'node:tty';
import type { RunnerApi } from '../../api/methods';
import { errorCode, errorMessage } from '../../base/errors';
import { askText, askTitle, questionText } from '../../conversation/ask-text';
import { type Answer, type Ask, type Question, questionsOf, type Settlement } from '../../conversation/asks';
import { currentValues, fieldText, type Form, formOf, formText, valuesText } from '../../conversation/forms';
import { settlementLabel } from '../../conversation/labels';
import { revealOnOneLine } from '../../conversation/safe-text';
import { askBlock, howToAnswer, indent, rulesOf, warningLine } from './ask-lines';
import { parseChoiceLine } from './choices';
import { askLine } from './questions';

/** Puts a run's asks to the person at the terminal, one at a time. With nobody there, it says how to answer them. */
export class AskPrompts {
  /** Aborted when the ask needs no answer from here any more. */
  private readonly pending = new Map<string, AbortController>();
  private turn = Promise.resolve();

  constructor(
    private readonly runner: RunnerApi,
    private readonly keyboard: ReadStream | undefined,
    private readonly tell: (text: string) => void,
  ) {}

  open(ask: Ask): void {
    if (this.pending.has(ask.id)) return;
    const withdrawal = new AbortController();
    this.pending.set(ask.id, withdrawal);
    this.turn = this.turn.then(() => (withdrawal.signal.aborted ? undefined : this.put(ask, withdrawal.signal)));
  }

  settle(id: string, settlement: Settlement): void {
    const withdrawal = this.pending.get(id);
    this.pending.delete(id);
    if (!withdrawal) return;
    withdrawal.abort();
    this.tell(`${settlementLabel(settlement)}.`);
  }

  clear(): void {
    for (const withdrawal of this.pending.values()) withdrawal.abort();
    this.pending.clear();
  }

  /** `refused` is an earlier answer to a form, with a bad value in it. */
  private async put(ask: Ask, signal: AbortSignal, refused?: Answer): Promise<void> {
    const { keyboard } = this;
    if (!keyboard) return this.tell(`${askBlock(ask)}\nWaiting for an answer.`);

    const read: Read = (question) => askLine(keyboard, question, signal);
    const answer = await this.getAnswer(ask, read, refused);
    if (signal.aborted) return;
    if (!answer) return this.tell(`Waiting for an answer from elsewhere:\n${indent(howToAnswer(ask))}`);
    // The person needs no word of their own answer.
    const withdrawal = this.pending.get(ask.id);
    this.pending.delete(ask.id);
    try {
      await this.runner.call('ask/answer', { id: ask.id, ...answer });
    } catch (error) {
      if (errorCode(error) !== 'runner-lost') this.tell(errorMessage(error));
      if (errorCode(error) !== 'bad-value' || !withdrawal) return;
      this.pending.set(ask.id, withdrawal);
      await this.put(ask, signal, answer);
    }
  }

  private getAnswer(ask: Ask, read: Read, refused?: Answer): Promise<Answer | undefined> {
    const [form, questions] = [formOf(ask), questionsOf(ask)];
    if (!form) return questions.length > 0 ? this.choose(questions, read) : this.decide(ask, read);
    if (!refused) this.tell(`\n${askTitle(ask)}\n${indent(formText(form))}`);
    return this.fillIn(form, read, refused?.choices ?? []);
  }

  private async fillIn({ fields }: Form, read: Read, earlier: string[][]): Promise<Answer | undefined> {
    const question = fields.length === 0 ? 'Go on?' : earlier.length > 0 ? 'Correct it?' : 'Fill it in?';
    let line: string | undefined = '';
    while (!/^(y|yes|n|no)$/i.test(line)) {
      line = await read(`${question} [y]es, [n]o to deny: `);
      if (line === undefined) return undefined;
    }
    if (/^n/i.test(line)) return { decision: 'deny' };

    const choices: string[][] = [];
    for (const [index, field] of fields.entries()) {
      const kept = revealOnOneLine(valuesText(field, currentValues(field, earlier[index])));
      const keys = [
        field.type === 'choices' && 'Separate them with commas',
        kept && `Enter keeps ${kept}, - empties it`,
      ];
      this.tell(`\n${fieldText(field)}`);
      line = await read(`${keys.filter(Boolean).join('. ')}> `);
      if (line === undefined) return undefined;
      choices.push(line === '' ? (earlier[index] ?? []) : [kept && line === '-' ? '' : line]);
    }
    return { decision: 'allow', choices };
  }

  private async decide(ask: Ask, read: Read): Promise<Answer | undefined> {
    this.tell(`\n${askTitle(ask)}\n${indent(askText(ask).text)}${warningLine(ask)}`);
    const hasRule = ask.rules.length > 0;
    const question = ask.defaultToNo
      ? `Allow? Type yes${hasRule ? ` or always (${rulesOf(ask)})` : ''} in full, or Enter for no: `
      : `Allow? [y]es, ${hasRule ? `[a]lways (${rulesOf(ask)}), ` : ''}[n]o: `;
    for (;;) {
      const line = (await read(question))?.toLowerCase();
      if (line === undefined) return undefined;
      if (ask.defaultToNo && line === '') return { decision: 'deny' };
      if (ask.defaultToNo && /^[ya]$/.test(line)) continue;
      if (/^(y|yes|allow)$/.test(line)) return { decision: 'allow' };
      if (/^(a|always)$/.test(line) && hasRule) return { decision: 'always' };
      if (/^(n|no|deny)$/.test(line)) {
        return { decision: 'deny', message: (await read('What should it do instead? (optional) ')) || undefined };
      }
    }
  }

  private async choose(questions: Question[], read: Read): Promise<Answer | undefined> {
    const choices: string[][] = [];
    for (const question of questions) {
      this.tell(`\n${questionText(question)}`);
      let chosen: string[] | undefined;
      while (!chosen) {
        const line = await read(`${question.multiSelect ? 'Numbers' : 'A number'}, or your own answer: `);
        if (line === undefined) return undefined;
        chosen = parseChoiceLine(question, line);
      }
      choices.push(chosen);
    }
    return { decision: 'allow', choices };
  }
}

type Read = (question: string) => Promise<string | undefined>;
