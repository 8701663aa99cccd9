import { styleText } from 'node:util';
import type { Run } from '../../api/agents';
import type { ConversationEvent } from '../../conversation/events';
import { runFigures } from '../../conversation/labels';
import { oneLine, plainText, revealOnOneLine } from '../../conversation/safe-text';
import { toolLabel } from '../../conversation/tools';
import { hint } from '../machine';
import { warn } from '../output';

/** Prints a run as it goes: what the agent says on stdout, and what it does on stderr. */
export class RunPrinter {
  /** What has been printed of each block of text. */
  private readonly blocks = new Map<string, string>();
  private readonly backgroundCalls = new Set<string>();
  private currentBlock: string | undefined;
  private isMidLine = false;

  show(event: ConversationEvent): void {
    const isSubagent = 'parent' in event && event.parent !== undefined;
    if (event.type === 'tool-call') {
      this.note(`${isSubagent ? '  ' : ''}→ ${toolLabel(event.name, event.detail, lineWidth() - 4)}`);
    } else if (isSubagent) {
      return;
    } else if (event.type === 'delta' && event.block === 'text') {
      this.append(event.id, event.text);
    } else if (event.type === 'text') {
      this.complete(event.id, event.text);
    } else if (event.type === 'retract') {
      // What is printed stays printed.
      if (event.ids.filter((id) => this.blocks.delete(id)).length > 0)
        this.note('Claude Code has taken the text above back.');
    } else if (event.type === 'tool-result') {
      if (event.isError) this.note(`  ✗ ${oneLine(event.output, lineWidth() - 4)}`);
      if (event.background) this.backgroundCalls.add(event.id);
      else this.backgroundCalls.delete(event.id);
    } else if (event.type === 'notice' && event.kind !== 'error' && event.kind !== 'interrupt') {
      // An error or an interruption is told once, by the run's end.
      this.note(event.text);
    }
  }

  /** Prints what the stream has not shown of the answer, as after a lost connection, and the run's figures. */
  end(run: Run): void {
    const said = [...this.blocks.values()].join('');
    if (run.status === 'completed' && !squeeze(said).endsWith(squeeze(run.text))) {
      const lastBlock = [...this.blocks].at(-1);
      this.complete(lastBlock && run.text.startsWith(lastBlock[1]) ? lastBlock[0] : run.runId, run.text);
    }
    this.endLine();
    for (const file of run.files ?? []) this.note(`It has sent you ${revealOnOneLine(file)}`);
    if (process.stderr.isTTY && runFigures(run)) this.note(runFigures(run));
    if (run.status === 'completed' && this.backgroundCalls.size > 0) {
      this.note(
        hint(`Work goes on in the background. \`hailtree agent history ${run.agent}\` shows what comes of it.`),
      );
    }
  }

  /** Ends the line of text, so that what comes next on stderr does not run into it. */
  endLine(): void {
    if (this.isMidLine) process.stdout.write('\n');
    this.isMidLine = false;
  }

  private note(text: string): void {
    this.endLine();
    if (!process.stderr.isTTY || !process.stderr.hasColors()) return warn(text);
    process.stderr.write(`${styleText('dim', plainText(text), { validateStream: false })}\n`);
  }

  private complete(id: string, text: string): void {
    const printed = this.blocks.get(id) ?? '';
    if (text.startsWith(printed)) this.append(id, text.slice(printed.length));
  }

  private append(id: string, delta: string): void {
    if (!delta) return;
    const printed = this.blocks.get(id) ?? '';
    if (this.currentBlock !== undefined && this.currentBlock !== id) {
      this.endLine();
      process.stdout.write('\n');
    }
    this.currentBlock = id;
    this.blocks.set(id, printed + delta);
    const text = plainText(delta);
    process.stdout.write(text);
    if (text) this.isMidLine = !text.endsWith('\n');
  }
}

function lineWidth(): number {
  return process.stderr.isTTY ? Math.max(process.stderr.columns, 40) : 200;
}

function squeeze(text: string): string {
  return text.replace(/\s+/g, '');
}
