import path from 'node:path';
import { asNumber, asString, parseObject } from '../../base/json';
import type { ListedProcess, Lister } from './listed';

// It holds no double quote, which would not survive PowerShell's reading of its own command line.
const SCRIPT = `
  [Console]::OutputEncoding = [Text.Encoding]::UTF8;
  $own = (Get-Process -Id $PID).SessionId;
  Get-CimInstance Win32_Process | Where-Object CreationDate | ForEach-Object {
    @{
      pid = $_.ProcessId;
      parent = $_.ParentProcessId;
      started = $_.CreationDate.ToUniversalTime().ToString('o');
      command = $(if ($_.SessionId -eq $own) { $_.CommandLine } else { '' })
    } | ConvertTo-Json -Compress
  }`.replace(/\s+/g, ' ');

/** Windows does not tell another process's working folder, so only the registry can name a session's transcript. */
export const windows: Lister = {
  maxAgeMs: 120_000,

  async list(run) {
    const system = process.env.SystemRoot ?? 'C:\\Windows';
    const powershell = path.win32.join(system, 'System32', 'WindowsPowerShell', 'v1.0', 'powershell.exe');
    return parseProcessLines(await run(powershell, ['-NoProfile', '-NonInteractive', '-Command', SCRIPT]));
  },
};

/** Reads the script's output: one JSON object a line. */
export function parseProcessLines(output: string): ListedProcess[] {
  return output.split('\n').flatMap((line) => {
    const row = parseObject(line);
    const pid = asNumber(row?.pid);
    const startedAt = Date.parse(asString(row?.started) ?? '');
    if (!pid || Number.isNaN(startedAt)) return [];
    const words = asString(row?.command)?.match(/(?:"[^"]*"|[^\s"])+/g) ?? [];
    const argv = words.map((word) => word.replaceAll('"', ''));
    return { pid, parent: asNumber(row?.parent) ?? 0, procStart: String(startedAt), startedAt, argv };
  });
}
