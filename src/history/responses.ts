/**
 * One answer of the API, as one transcript has it. A row for each would take longer to insert than the transcripts take
 * to read, so a slice's responses are stored as one run of numbers, in this order.
 */
export type Response = [
  /** A hash of the message's id. */
  key: number,
  /** Among the records of one message, the highest counts. */
  rank: number,
  /** Quarters of an hour since 1970. Every time zone's days begin on one, so sums by quarter hold in all zones. */
  quarter: number,
  /** An index into the transcript's list of models. */
  model: number,
  input: number,
  output: number,
  cacheCreation: number,
  cacheRead: number,
];

export const RESPONSE_LENGTH: Response['length'] = 8;
export const QUARTER_MS = 15 * 60_000;

/** The output count grows while a message streams. Among equals, the original goes before a fork's copy. */
export function rankOf(output: number, isCopy: boolean): number {
  return output * 2 + (isCopy ? 0 : 1);
}

export function packResponses(numbers: number[]): Uint8Array {
  return new Uint8Array(new Float64Array(numbers).buffer);
}

export function unpackResponses(bytes: Uint8Array): Float64Array {
  const aligned = bytes.byteOffset % 8 === 0 ? bytes : new Uint8Array(bytes);
  return new Float64Array(aligned.buffer, aligned.byteOffset, aligned.length / 8);
}
