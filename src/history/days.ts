/** The day in the local time zone, as `2026-03-09`. */
export function localDay(time: Date): string {
  const pad = (number: number): string => String(number).padStart(2, '0');
  return `${time.getFullYear()}-${pad(time.getMonth() + 1)}-${pad(time.getDate())}`;
}

const WEEKDAYS = ['Sunday', 'Monday', 'Tuesday', 'Wednesday', 'Thursday', 'Friday', 'Saturday'];

/** `Today`, `Yesterday`, or `Monday, 2026-03-09`. */
export function dayLabel(time: Date, now = new Date()): string {
  const day = localDay(time);
  if (day === localDay(now)) return 'Today';
  if (day === localDay(new Date(now.getFullYear(), now.getMonth(), now.getDate() - 1))) return 'Yesterday';
  return `${WEEKDAYS[time.getDay()]}, ${day}`;
}
