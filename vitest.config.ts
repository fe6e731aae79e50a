import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';

const built = (file: string) => fileURLToPath(new URL(`dist/${file}`, import.meta.url));

export default defineConfig({
  // Using declarations are newer than Node 20.
  oxc: { target: 'es2022' },
  resolve: {
    alias: [
      { find: /^kernelpact$/, replacement: built('index.js') },
      { find: /^kernelpact\/inference$/, replacement: built('inference/index.js') },
      { find: /^kernelpact\/testing$/, replacement: built('verify/index.js') },
    ],
  },
  test: {
    include: ['test/**/*.test.ts'],
    testTimeout: 120_000,
    hookTimeout: 120_000,
    // Tests run the built package exactly as Node loads it for users.
    server: { deps: { external: [/\/dist\//] } },
  },
});
