import type { Host } from '../host';

export function registerSessions(_host: Host): void {}
