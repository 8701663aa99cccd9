import { connect } from '../../api/client';
import { HailtreeError } from '../../base/errors';
import { askTitle, choicesText } from '../../conversation/ask-text';
import { type Answer, type Ask, questionsOf } from '../../conversation/asks';
import { askSchema } from '../../conversation/event-schema';
import { formOf } from '../../conversation/forms';
import { AS_THERE, translate } from '../../conversation/handles';
import { clientOptions, withRunner } from '../connection';
import { chosenMachine } from '../machine';
import { whereverItIs, withMachines } from '../machines/all';
import { type AllOptions, type OutputOptions, print, printJson } from '../output';
import { askBlock, rulesOf } from './ask-lines';
import { dealChoices } from './choices';
import { dealFields } from './fields';

export interface AnswerOptions extends OutputOptions {
  message?: string;
  choice?: string[];
  field?: string[];
}

export async function asks({ all, json }: AllOptions): Promise<void> {
  const listed = await (all || chosenMachine() ? withMachines((runner) => runner.call('ask/list')) : ownAsks());
  const open = listed.map((ask) => (ask.machine && translate(askSchema, ask, AS_THERE).data) || ask);
  // These two are there to draw an ask with, and no promise to scripts.
  if (json) printJson(open.map(({ detail, replaced, ...ask }) => ask));
  else print(open.length > 0 ? open.map(askBlock).join('\n\n') : 'Nothing waits for an answer.');
}

/** Asks end with their runner, so a new one would have none. */
async function ownAsks(): Promise<Ask[]> {
  const runner = await connect(clientOptions());
  return (await runner?.call('ask/list').finally(() => runner.dispose())) ?? [];
}

export async function answer(typed: string, decision: Answer['decision'], options: AnswerOptions): Promise<void> {
  const { message, choice = [], field = [], json } = options;
  if (message !== undefined && decision !== 'deny') {
    throw new HailtreeError('usage', '--message goes with deny. To answer a question, use allow with --choice.');
  }
  if (choice.length > 0 && decision !== 'allow') throw new HailtreeError('usage', '--choice goes with allow.');
  if (field.length > 0 && decision !== 'allow') throw new HailtreeError('usage', '--field goes with allow.');

  await whereverItIs(typed, (id) =>
    withRunner(async (runner) => {
      const ask = (await runner.call('ask/list')).find((open) => open.id === id);
      const choices = ask && dealOut(ask, choice, field);
      // For an ask that is not open, the runner's refusal says what became of it.
      await runner.call('ask/answer', { id, decision, message, choices });

      if (json || !ask) return printJson({ id, decision, choices: choices ?? null });
      if (choices) return print(`Answered: ${choicesText(choices) || askTitle(ask)}`);
      if (decision === 'always') return print(`Always allowed: ${rulesOf(ask)}`);
      print(`${decision === 'allow' ? 'Allowed' : 'Denied'}: ${askTitle(ask)}`);
    }),
  );
}

function dealOut(ask: Ask, choice: string[], field: string[]): string[][] | undefined {
  const form = formOf(ask);
  if (questionsOf(ask).length === 0 && choice.length > 0) {
    const fix = form ? 'Use --field NAME=VALUE.' : 'Leave out --choice.';
    throw new HailtreeError('usage', `This ask is a ${ask.kind}, not a question. ${fix}`);
  }
  if (field.length === 0) return choice.length > 0 ? dealChoices(questionsOf(ask), choice) : undefined;
  if (!form) throw new HailtreeError('usage', `This ask is a ${ask.kind}, not a form. Leave out --field.`);
  return dealFields(form, field);
}
