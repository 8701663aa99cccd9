import { asNumber, asObject, isObject, type JsonObject } from '../base/json';
import type { Tokens } from '../conversation/events';

export interface Spend {
  tokens: Tokens;
  costUsd: number | null;
}

export const NO_TOKENS: Tokens = { input: 0, output: 0, cacheCreation: 0, cacheRead: 0 };

/** Works out each turn's own spend from the results of one CLI process, whose totals are cumulative. */
export class SpendMeter {
  /** What the stream has shown since the last result. It is all that is known of a turn that never ends. */
  unsettled = NO_TOKENS;
  private total = sumOf({});

  count(tokens: Tokens): void {
    this.unsettled = addTokens(this.unsettled, tokens);
  }

  /** The spend since the last result, subagents and compaction included. */
  settle(result: JsonObject): Spend {
    const before = this.total;
    this.total = sumOf(result.modelUsage);
    this.unsettled = NO_TOKENS;
    if (isObject(result.model_usage_since_last_result)) return sumOf(result.model_usage_since_last_result);
    // Older CLIs report only the total, which starts again with the process and with `/clear`.
    if (this.total.costUsd < before.costUsd) return this.total;
    const tokens = addTokens(this.total.tokens, before.tokens, -1);
    return { tokens, costUsd: rounded(this.total.costUsd - before.costUsd) };
  }
}

function addTokens(a: Tokens, b: Tokens, times = 1): Tokens {
  const sum = (field: keyof Tokens): number => Math.max(0, a[field] + b[field] * times);
  return {
    input: sum('input'),
    output: sum('output'),
    cacheCreation: sum('cacheCreation'),
    cacheRead: sum('cacheRead'),
  };
}

function sumOf(usageByModel: unknown): { tokens: Tokens; costUsd: number } {
  const models = Object.values(asObject(usageByModel) ?? {}).filter(isObject);
  const sum = (field: string): number =>
    models.reduce((all, model) => all + Math.max(0, asNumber(model[field]) ?? 0), 0);
  const tokens = {
    input: sum('inputTokens'),
    output: sum('outputTokens'),
    cacheCreation: sum('cacheCreationInputTokens'),
    cacheRead: sum('cacheReadInputTokens'),
  };
  return { tokens, costUsd: rounded(sum('costUSD')) };
}

/** Differences of sums leave noise such as 0.0008000000000000003. */
function rounded(usd: number): number {
  return Number(usd.toFixed(9));
}
