import js from '@eslint/js';
import globals from 'globals';

const gjs = ['global', 'console', 'imports', 'ARGV', 'TextDecoder', 'TextEncoder', 'print', 'printerr'];

export default [
    {ignores: ['.venv/']},
    js.configs.recommended,
    {rules: {eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error', 'no-eval': 'error'}},
    {
        files: ['clients/quoth_browser/**', 'tests/browser/**'],
        languageOptions: {globals: {...globals.browser, ...globals.audioWorklet}},
    },
    {
        files: ['clients/quoth_gnome/**', 'tests/gnome/**'],
        languageOptions: {globals: Object.fromEntries(gjs.map(name => [name, 'readonly']))},
    },
];
