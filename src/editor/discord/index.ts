import type { Host } from '../host';

export function registerDiscord(_host: Host): void {}
