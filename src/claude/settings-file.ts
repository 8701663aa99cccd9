import fs from 'node:fs';
import { parse, type ParseError, printParseErrorCode } from 'jsonc-parser';
import { errorCode, errorMessage, HailtreeError, isHailtreeError } from '../base/errors';
import { isObject, type JsonObject } from '../base/json';
import { decodeText } from '../base/text';

const MAX_BYTES = 2 * 1024 * 1024;

/** A settings file as people save it: with a byte order mark, comments or trailing commas. None counts as `{}`. */
export function readSettingsFile(file: string): JsonObject {
  const text = readUserFile(file) ?? '';
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const [error] = errors;
  if (error) {
    const line = text.slice(0, error.offset).split('\n').length;
    const fault = printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&');
    throw badSettings(file, `it is not valid JSON (${fault.toLowerCase()} on line ${line})`);
  }
  if (!isObject(value)) throw badSettings(file, 'it has to hold one JSON object');
  return value;
}

/** The text of a file that the user edits, if it exists. */
export function readUserFile(file: string): string | undefined {
  let fault: string;
  try {
    const stat = fs.statSync(file);
    if (stat.isFile() && stat.size <= MAX_BYTES) return decodeText(fs.readFileSync(file), file);
    fault = stat.isFile() ? `it is over the limit of ${MAX_BYTES / 1024 / 1024} MB` : 'it is not a file';
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return undefined;
    if (isHailtreeError(error)) throw new HailtreeError('bad-settings', error.message);
    fault = `it cannot be read (${errorCode(error) ?? errorMessage(error)})`;
  }
  throw badSettings(file, fault);
}

export function badSettings(file: string, fault: string): HailtreeError {
  return new HailtreeError('bad-settings', `${file} cannot be used: ${fault}. Correct the file and try again.`);
}
