/** Discord shows this as `5 minutes ago` or `in 2 hours`, and keeps it current. */
export function timeAgo(time: string): string {
  return `<t:${secondsOf(time)}:R>`;
}

/** Discord shows this as a date and a time in the reader's own zone. */
export function timestamp(time: string): string {
  return `<t:${secondsOf(time)}:f>`;
}

function secondsOf(time: string): number {
  return Math.floor(Date.parse(time) / 1000);
}
