import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default defineConfig(
  globalIgnores(['dist', 'build', 'out', 'examples/output', 'test/types']),
  js.configs.recommended,
  { languageOptions: { globals: globals.node }, rules: { eqeqeq: 'error', 'prefer-const': 'error' } },
  {
    files: ['lib/**/*.ts'],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
    },
  },
  {
    files: ['lib/**/*.ts'],
    ignores: ['lib/base/command-line.ts', 'lib/base/secrets.ts'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: "ImportDeclaration[source.value='shlex'] > ImportSpecifier[imported.name='join']",
          message: 'Show a command by commandLine(), which takes only a masked one.',
        },
        {
          selector: "TSAsExpression > TSTypeReference[typeName.name='MaskedCommand']",
          message: 'Only lib/base/secrets.ts makes a masked command.',
        },
      ],
    },
  },
  {
    files: ['test/**/*.js'],
    ignores: ['test/support/tools.js', 'test/support/nsys.js'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector:
            "CallExpression[callee.name='skip'], MemberExpression[object.name=/^(test|describe)$/][property.name=/^(skip|skipIf|runIf|todo)$/]",
          message: 'Go through need(), so that CI fails where the tool is missing.',
        },
        {
          selector: "Property[key.name='retry']",
          message: 'A retry hides a fault. Only a named fault of another tool gets one, as NSYS_MAY_CRASH does.',
        },
      ],
    },
  },
);
