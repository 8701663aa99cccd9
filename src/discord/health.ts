import type { BridgeReport } from '../api/bridge';
import type { RunnerApi } from '../api/methods';
import { Emitter } from '../base/emitter';
import { errorCode, errorMessage } from '../base/errors';

/** What can be wrong with a running bridge. The first that applies is the one that the user is told. */
const PROBLEMS = [
  'discord-unreachable',
  'discord-login-wait',
  'discord-not-invited',
  'discord-no-commands',
  'discord-missing-permission',
  'discord-no-access',
  'discord-token-shared',
  'discord-not-set-up',
] as const;

/** Trying again would only use up logins. */
const FINAL_FAILURES = ['discord-bad-token', 'discord-missing-intent', 'discord-login-refused', 'discord-bad-proxy'];

/** The bridge's true state, which it reports to the runner on every change. */
export class Health {
  private readonly gaveUp = new Emitter();
  readonly onDidGiveUp = this.gaveUp.event;

  private facts: Pick<BridgeReport, 'state' | 'bot' | 'server'> = { state: 'connecting', bot: null, server: null };
  private readonly problems = new Map<string, string>();
  private reported = '';
  private hasGivenUp = false;

  constructor(private readonly runner: RunnerApi) {}

  update(facts: Partial<Health['facts']>): void {
    this.facts = { ...this.facts, ...facts };
    this.report();
  }

  /** Sets a problem, or without a text clears it. */
  setProblem(code: (typeof PROBLEMS)[number], problem?: string): void {
    if (problem) this.problems.set(code, problem);
    else this.problems.delete(code);
    this.report();
  }

  noteSharedToken(): void {
    this.setProblem(
      'discord-token-shared',
      "This bot's token seems to be in use on another machine, so commands may reach the wrong one. Give each machine its own bot; if you do not know the other, reset the token.",
    );
  }

  /** Ends this process. Unless the failure is final, the runner starts another after a pause. */
  async giveUp(error: unknown): Promise<void> {
    if (this.hasGivenUp) return;
    this.hasGivenUp = true;
    const problemCode = errorCode(error) ?? 'discord-unreachable';
    const state = FINAL_FAILURES.includes(problemCode) ? 'failed' : 'connecting';
    await this.send({ ...this.facts, state, problemCode, problem: errorMessage(error) });
    this.gaveUp.fire();
  }

  /** Changes that are made together are reported together. */
  private report(): void {
    queueMicrotask(() => {
      const problemCode = PROBLEMS.find((code) => this.problems.has(code)) ?? null;
      const report = { ...this.facts, problemCode, problem: this.problems.get(problemCode ?? '') ?? null };
      if (this.hasGivenUp || JSON.stringify(report) === this.reported) return;
      this.reported = JSON.stringify(report);
      void this.send(report);
    });
  }

  private send(report: BridgeReport): Promise<void> {
    // Without a runner, this process is ending anyway.
    return this.runner.call('bridge/report', report).catch(() => undefined);
  }
}
