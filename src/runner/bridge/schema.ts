export const BRIDGE_TABLES = '';
