import type { Tokens } from '../conversation/events';

/** One answer of the API, as one transcript has it. */
export interface Response extends Tokens {
  /** A hash of the message's id. */
  key: number;
  timeMs: number;
  /** An index into the transcript's list of models. */
  model: number;
  /** The record says that it came from another session. */
  isCopy: boolean;
}

const FIELDS = 8;

/** A row for each response would take longer to insert than the transcripts take to read, so they are packed. */
export function packResponses(responses: Response[]): Uint8Array {
  const numbers = new Float64Array(responses.length * FIELDS);
  responses.forEach(({ key, timeMs, model, isCopy, input, output, cacheCreation, cacheRead }, index) => {
    numbers.set([key, timeMs, model, Number(isCopy), input, output, cacheCreation, cacheRead], index * FIELDS);
  });
  return new Uint8Array(numbers.buffer);
}

export function unpackResponses(bytes: Uint8Array): Response[] {
  // The copy starts at a multiple of eight, which `bytes` need not.
  const numbers = new Float64Array(new Uint8Array(bytes).buffer);
  const responses: Response[] = [];
  for (let at = 0; at < numbers.length; at += FIELDS) {
    responses.push({
      key: numbers[at] ?? 0,
      timeMs: numbers[at + 1] ?? 0,
      model: numbers[at + 2] ?? 0,
      isCopy: numbers[at + 3] === 1,
      input: numbers[at + 4] ?? 0,
      output: numbers[at + 5] ?? 0,
      cacheCreation: numbers[at + 6] ?? 0,
      cacheRead: numbers[at + 7] ?? 0,
    });
  }
  return responses;
}

/** 53 bits. The chance that any two of a million messages share a key is about 1 in 18,000. */
export function responseKey(id: string): number {
  let [low, high] = [0x811c9dc5, 0x9e3779b9];
  for (let i = 0; i < id.length; i++) {
    low = Math.imul(low ^ id.charCodeAt(i), 0x85ebca6b);
    low ^= low >>> 15;
    high = Math.imul(high + low, 0xc2b2ae35);
    high ^= high >>> 13;
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}
