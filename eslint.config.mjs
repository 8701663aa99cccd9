import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const FOUNDATION = ['conversation', 'base', 'claude'];
const FOR_SURFACES = [...FOUNDATION, 'git', 'sessions', 'history', 'api', 'setup', 'discord-app'];

/** What each folder of src/ may import; docs/architecture.md gives the reasons. */
const LAYERS = {
  conversation: { node: false },
  base: {},
  claude: { may: ['conversation', 'base'] },
  git: { may: ['conversation', 'base'] },
  sessions: { may: FOUNDATION },
  history: { may: [...FOUNDATION, 'sessions'], typesOf: ['api'] },
  api: { may: FOUNDATION, typesOf: ['sessions', 'git'] },
  'discord-app': { may: ['base'] },
  setup: { may: [...FOUNDATION, 'sessions', 'history', 'api'] },
  agents: { may: [...FOUNDATION, 'git', 'sessions', 'history'], typesOf: ['api'] },
  runner: { may: [...FOR_SURFACES, 'agents'] },
  client: { may: [...FOUNDATION, 'sessions', 'history', 'api'] },
  editor: { may: [...FOR_SURFACES, 'client', 'webview'], packages: ['vscode'] },
  cli: { may: [...FOR_SURFACES, 'client'] },
  discord: { may: [...FOR_SURFACES, 'client'], packages: ['discord.js'] },
  webview: { may: ['conversation'], typesOf: ['api'], node: false },
};

/** Names that can only be those of Claude Code's tools, their input's fields, or its records' fields. */
const CLAUDE_WORDS = [
  'Bash|PowerShell|MultiEdit|NotebookEdit|Glob|Grep|WebFetch|WebSearch|AskUserQuestion|ExitPlanMode|TodoWrite',
  'TaskCreate|TaskUpdate|file_path|notebook_path|old_string|new_string|subagent_type|tool_(use|result|name|input)',
  'hook_event_name|transcript_path|isSidechain|parentUuid|toolUseId',
].join('|');

/** Files sit at most one folder deep in their layer, so a path into another layer has a known number of `../`. */
function importRules(files, up, name, { may = [], typesOf = [], packages = [], node = true }) {
  const patterns = Object.keys(LAYERS)
    .filter((other) => other !== name && !may.includes(other))
    .map((other) => ({
      regex: `^${up.replaceAll('.', '\\.')}${other}(/|$)`,
      allowTypeImports: typesOf.includes(other),
      message: `${name} may not import ${other}/.`,
    }));
  if (!node) patterns.push({ regex: '^node:', message: `${name}/ also runs in a browser.` });
  const paths = ['vscode', 'discord.js'].filter((library) => !packages.includes(library));
  return { files: [files], rules: { '@typescript-eslint/no-restricted-imports': ['error', { paths, patterns }] } };
}

/** A layer and all that it may import, directly or not. */
function reachOf(name) {
  const reach = new Set([name]);
  for (const each of reach) {
    const { may = [], typesOf = [] } = LAYERS[each];
    for (const other of [...may, ...typesOf]) reach.add(other);
  }
  return [...reach];
}

/**
 * ESLint's cache looks only at a file and its configuration, while a typed rule's verdict also rests on what the file
 * imports. So a hash of all that goes into the configuration.
 */
function dependsOn(files, folders) {
  const entries = folders.flatMap((folder) =>
    fs.readdirSync(path.join(import.meta.dirname, folder), { recursive: true }).map((name) => path.join(folder, name)),
  );
  const hash = createHash('sha256');
  for (const file of ['package-lock.json', 'tsconfig.json', ...entries.filter((name) => /\.tsx?$/.test(name)).sort()]) {
    hash.update(file).update(fs.readFileSync(path.join(import.meta.dirname, file)));
  }
  return { files: [files], settings: { imported: hash.digest('hex') } };
}

export default defineConfig(
  { ignores: ['dist', '.cache', '.vscode-test'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: ['error', 'always', { null: 'ignore' }] } },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-non-null-assertion': 'error',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
    },
  },
  dependsOn('src/**/*.{ts,tsx}', ['src']),
  Object.entries(LAYERS).flatMap(([name, layer]) => [
    dependsOn(
      `src/${name}/**/*.{ts,tsx}`,
      reachOf(name).map((each) => `src/${each}`),
    ),
    importRules(`src/${name}/*.{ts,tsx}`, '../', name, layer),
    importRules(`src/${name}/*/*.{ts,tsx}`, '../../', name, layer),
  ]),
  importRules('src/extension.ts', './', 'extension.ts', { may: [...FOR_SURFACES, 'editor'], packages: ['vscode'] }),
  {
    files: ['src/conversation/**', 'src/webview/**'],
    rules: { 'no-restricted-globals': ['error', 'process', 'Buffer'] },
  },
  {
    files: ['src/**/*.{ts,tsx}'],
    ignores: ['src/claude/**'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: `Literal[value=/^(${CLAUDE_WORDS})$/], Identifier[name=/^(${CLAUDE_WORDS})$/]`,
          message: "Only claude/ knows Claude Code's tools and records. Go by a call's `detail`.",
        },
      ],
    },
  },
  {
    files: ['{test,scripts}/**/*.ts'],
    extends: [tseslint.configs.recommended],
    languageOptions: { globals: { ...globals.mocha, ...globals.browser } },
    // tsc does not see the tests, so ESLint has to catch their misspelt names.
    rules: { 'no-undef': 'error' },
  },
);
