import { errorMessage } from '../../base/errors';
import { truncate } from '../../conversation/safe-text';
import { countSessions, countsLabel } from '../../sessions/labels';
import type { Session } from '../../sessions/session';
import { watchSessions } from '../../sessions/watch';
import { jsonLine, warn } from '../output';
import { stdoutLayout } from '../table';
import { whenReaderLeaves } from './closed-pipe';
import { type ListOptions, sessionOptions } from './options';
import { sessionTable } from './table';

type Show = (sessions: Session[]) => void;

/** Switches to the terminal's second screen and hides the cursor, and back. */
const ENTER_SCREEN = '\x1b[?1049h\x1b[?25l';
const LEAVE_SCREEN = '\x1b[?25h\x1b[?1049l';
const [HOME, CLEAR_LINE, CLEAR_BELOW] = ['\x1b[H', '\x1b[2K', '\x1b[J'];

export function watch(options: ListOptions, follow = scan): void {
  const canRedraw = process.stdout.isTTY && process.env.TERM !== 'dumb';
  const show = options.json ? printJsonLine : canRedraw ? openScreen(options) : appendTable;
  follow(show);
  // Being stopped is how watching ends, so it is no failure.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(0));
  whenReaderLeaves(() => process.exit(0));
}

function scan(show: Show): void {
  watchSessions(sessionOptions(), show, (error) => warn(`hailtree: ${errorMessage(error)}`));
}

function printJsonLine(sessions: Session[]): void {
  process.stdout.write(jsonLine(sessions));
}

function appendTable(sessions: Session[]): void {
  process.stdout.write(`${sessionTable(sessions, { width: Infinity, color: false }).join('\n')}\n\n`);
}

function openScreen(options: ListOptions): Show {
  let sessions: Session[] | undefined;
  let drawn = '';

  function draw(): void {
    if (!sessions) return;
    const layout = stdoutLayout(options);
    const room = Math.max(1, (process.stdout.rows || Infinity) - 3);
    const hidden = sessions.length - room;
    const footer = [hidden > 0 && `${hidden} more`, countsLabel(countSessions(sessions)), 'Ctrl+C quits'];
    const lines = [
      ...sessionTable(sessions.slice(0, room), layout),
      '',
      truncate(footer.filter(Boolean).join(' · '), layout.width - 1),
    ];
    const frame = HOME + lines.map((line) => CLEAR_LINE + line).join('\n') + CLEAR_BELOW;
    if (frame !== drawn) process.stdout.write((drawn = frame));
  }

  process.stdout.write(ENTER_SCREEN);
  process.on('exit', () => process.stdout.write(LEAVE_SCREEN));
  process.stdout.on('resize', () => {
    drawn = '';
    draw();
  });
  // The ages move on by themselves.
  setInterval(draw, 1000);
  return (latest) => {
    sessions = latest;
    draw();
  };
}
