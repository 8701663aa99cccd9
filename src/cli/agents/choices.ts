import { HailtreeError } from '../../base/errors';
import type { Question } from '../../conversation/asks';

/**
 * Deals `--choice` values out to an ask's questions. A label goes to the first question that offers it and has no
 * answer yet, and other text to the first question without one. Among several questions, `2=text` names the question.
 */
export function dealChoices(questions: Question[], typed: string[]): string[][] {
  const slots = questions.map((question) => ({ question, chosen: [] as string[] }));
  const isOpen = ({ chosen }: (typeof slots)[number]): boolean => chosen.length === 0;
  for (const value of typed) {
    const offers = slots.filter(({ question }) => findLabel(question, value));
    const [, number, rest = ''] = (slots.length > 1 && offers.length === 0 && /^(\d+)=(.+)$/s.exec(value)) || [];
    const named = slots[Number(number) - 1];
    const candidates = offers.length > 0 ? offers : slots;
    const slot = named ?? candidates.find(isOpen) ?? candidates.findLast(({ question }) => question.multiSelect);
    if (!slot) throw new HailtreeError('usage', `"${value}" is one choice too many: its question takes only one.`);
    const text = named ? rest : value;
    const choice = findLabel(slot.question, text) ?? text;
    if (!slot.chosen.includes(choice)) slot.chosen.push(choice);
  }
  return slots.map(({ chosen }) => chosen);
}

/** Reads an answer typed on the terminal: options by label or number, or other words. Undefined asks again. */
export function parseChoiceLine(question: Question, line: string): string[] | undefined {
  const label = findLabel(question, line);
  if (label) return [label];
  if (!/^[\d\s,]*$/.test(line)) return [line];
  const numbers = [...new Set(line.match(/\d+/g)?.map(Number))];
  const labels = numbers.flatMap((number) => question.options[number - 1]?.label ?? []);
  // Numbers that are no option's may be the answer itself, such as a port.
  if (labels.length === 0) return numbers.length > 0 ? [line] : undefined;
  return labels.length === numbers.length && (labels.length === 1 || question.multiSelect) ? labels : undefined;
}

function findLabel({ options }: Question, text: string): string | undefined {
  const labels = options.map(({ label }) => label);
  return labels.includes(text) ? text : labels.find((label) => label.toLowerCase() === text.trim().toLowerCase());
}
