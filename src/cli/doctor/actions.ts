import { styleText } from 'node:util';
import { runDoctor } from '../../setup/doctor';
import type { Finding } from '../../setup/doctor/finding';
import { formatReport } from '../../setup/doctor/report';
import { clientOptions } from '../connection';
import { type OutputOptions, printJson } from '../output';

const COLOURS = { ok: 'green', note: 'dim', warning: 'yellow', failed: 'red' } as const;

export async function doctor({ json }: OutputOptions): Promise<void> {
  const findings = await runDoctor({ ...clientOptions(), mayRunCli: true });
  const ok = findings.every(({ status }) => status !== 'failed');
  if (!ok) process.exitCode = 1;
  if (json) return printJson({ ok, findings });
  const paint = (mark: string, status: Finding['status']): string => styleText(COLOURS[status], mark);
  process.stdout.write(formatReport(findings, process.stdout.isTTY ? { width: process.stdout.columns, paint } : {}));
}
