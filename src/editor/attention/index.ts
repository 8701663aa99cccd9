import type { Host } from '../host';

export function registerAttention(_host: Host): void {}
