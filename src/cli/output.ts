import { errorCode } from '../base/errors';
import { plainText } from '../conversation/safe-text';

export interface OutputOptions {
  json?: boolean;
}

export interface AllOptions extends OutputOptions {
  all?: boolean;
}

/** Prints a line. Much of what is printed comes from a model or a file name, so no escape sequence gets through. */
export function print(text: string): void {
  process.stdout.write(`${plainText(text)}\n`);
}

/** The same on stderr, for what is not the command's result. */
export function warn(text: string): void {
  process.stderr.write(`${plainText(text)}\n`);
}

/** Indented for a person at a terminal. */
export function printJson(value: unknown): void {
  process.stdout.write(jsonLine(value, process.stdout.isTTY ? 2 : 0));
}

/** Prints a list as `printJson` would, but holds only one of its values at a time. */
export function printJsonList<T>(items: T[], valueOf: (item: T) => Promise<unknown>): Promise<void> {
  return printInParts(items, 1, (part) => Promise.all(part.map(valueOf)));
}

/** The same for many small values, whose text as a whole would take more memory than they do. */
export function printJsonRows(rows: unknown[]): Promise<void> {
  return printInParts(rows, 100, (part) => part);
}

async function printInParts<T>(
  items: T[],
  size: number,
  valuesOf: (part: T[]) => unknown[] | Promise<unknown[]>,
): Promise<void> {
  if (items.length === 0) return printJson([]);
  const indent = process.stdout.isTTY ? 2 : 0;
  for (let index = 0; index < items.length; index += size) {
    const elements = jsonLine(await valuesOf(items.slice(index, index + size)), indent).slice(1, indent ? -3 : -2);
    await new Promise((resolve) => process.stdout.write((index === 0 ? '[' : ',') + elements, resolve));
  }
  process.stdout.write(indent ? '\n]\n' : ']\n');
}

/** JSON.stringify leaves alone some characters that a terminal acts on. Escaped, they still parse to the same value. */
export function jsonLine(value: unknown, indent = 0): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(value, null, indent).replace(/[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, escape)}\n`;
}

/** A reader such as `head` may leave before the output ends. */
export function exitWhenReaderLeaves(): void {
  process.stdout.on('error', (error) => process.exit(errorCode(error) === 'EPIPE' ? process.exitCode : 1));
}
