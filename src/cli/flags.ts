export const JSON_FLAG = ['--json', 'print JSON'] as const;
