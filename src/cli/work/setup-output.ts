import type { RunnerApi } from '../../api/methods';
import type { Disposable } from '../../base/disposable';
import { plainText } from '../../conversation/safe-text';

/** Prints what an agent's set-up prints, from now on. */
export class SetupOutput implements Disposable {
  private readonly listener: Disposable;
  private isCatchingUp = false;
  private isMidLine = false;

  constructor(
    private readonly runner: RunnerApi,
    private readonly name: string,
    private readonly stream: NodeJS.WriteStream,
  ) {
    this.listener = runner.on('setup/output', ({ agent, text, isFirst }) => {
      if (agent !== name || this.isCatchingUp) return;
      if (isFirst) this.endLine();
      this.write(text);
    });
  }

  /** Prints what came before, too. The log holds all that is sent before it. */
  async catchUp(): Promise<void> {
    this.isCatchingUp = true;
    const { output } = await this.runner.call('setup/log', { name: this.name });
    this.isCatchingUp = false;
    this.write(output);
  }

  endLine(): void {
    if (this.isMidLine) this.write('\n');
  }

  dispose(): void {
    this.listener.dispose();
    this.endLine();
  }

  private write(output: string): void {
    const text = plainText(output);
    this.stream.write(text);
    if (text) this.isMidLine = !text.endsWith('\n');
  }
}
