import type { ApiResponse } from '../../claude/record-facts';
import type { Tokens } from '../../conversation/events';

/** Every time zone's days begin on a quarter of an hour, so sums by quarter hold in all zones. */
export const QUARTER_MS = 15 * 60_000;

/** The tokens of one model in one quarter of an hour, counted since 1970. */
export interface Spending extends Tokens {
  quarter: number;
  model: string;
}

/** One answer of the API, as one transcript has it. */
export interface Response extends Spending {
  /** The same in every record of it, in whichever file. */
  key: string;
  /** A fork took it over from its original. */
  isCopy: boolean;
  /** The keys that its first blocks had, whose input was an estimate. */
  supersedes?: string[];
}

/** The latest answer, which the next record may repeat. */
export interface LastResponse extends Pick<Response, 'key' | 'supersedes'> {
  id: string;
  /** Its figures may be estimates, and only its own blocks and their results have come since. */
  isOpen: boolean;
}

/**
 * Collects the answers of a stretch of records. Each block of an answer is a record that repeats its id, but some relays
 * give all answers one id. So an answer is known by its id together with the size of its input.
 */
export class Responses {
  readonly all: Response[] = [];

  /** `otherwiseMs` is the time of a record that has none. */
  constructor(
    public last: LastResponse | undefined,
    private readonly otherwiseMs: number,
  ) {}

  add(response: ApiResponse, timestamp: string | undefined, isCopy: boolean): void {
    const { id, model = 'unknown', tokens, isProvisional, advice } = response;
    const { input, output, cacheCreation, cacheRead } = tokens;
    const read = input + cacheCreation + cacheRead;
    if (read + output === 0) return;
    const { last, all } = this;
    const key = `${id}:${read}`;
    const earlier = last?.id === id && (last.isOpen || last.key === key) ? last : undefined;
    let supersedes = earlier?.supersedes;
    if (earlier && earlier.key !== key) supersedes = [...(supersedes ?? []), earlier.key].filter((old) => old !== key);
    this.last = { id, key, supersedes, isOpen: isProvisional };

    const previous = all.at(-1);
    // Repeats that are further apart are left for the tally, which sees all files.
    const replaced = earlier && previous?.key === earlier.key && output >= previous.output ? all.pop() : undefined;
    const quarter = replaced?.quarter ?? Math.floor((Date.parse(timestamp ?? '') || this.otherwiseMs) / QUARTER_MS);
    all.push({ key, supersedes, isCopy, quarter, model, input, output, cacheCreation, cacheRead });
    advice?.forEach((advisor, index) =>
      all.push({ key: `${key}:${index}`, isCopy, quarter, model: advisor.model ?? model, ...advisor.tokens }),
    );
  }

  /** For when the user has said anything. */
  close(): void {
    if (this.last) this.last.isOpen = false;
  }
}
