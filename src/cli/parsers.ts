import { InvalidArgumentError } from 'commander';

export function seconds(text: string): number {
  if (!/^\d+(\.\d+)?$/.test(text)) throw new InvalidArgumentError('Give a number of seconds, such as 90.');
  return Number(text);
}

export function count(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number, or 0 for all.');
  return Math.min(Number(text), 2 ** 31 - 1);
}

/** Unlike a variadic option, a repeated one cannot swallow the text that follows it. */
export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
