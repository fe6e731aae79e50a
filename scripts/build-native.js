// Builds the native targets of binding.gyp, compiling only what changed.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { outputLines, root, run } from './run.js';

const require = createRequire(import.meta.url);

function isBuilt() {
  try {
    require('node-gyp-build')(root);
    return true;
  } catch {
    return false;
  }
}

/** @param {string[]} args */
function nodeGyp(args) {
  // An installed package has no development dependencies, but npm lends its own copy.
  const script = process.env.npm_config_node_gyp ?? require.resolve('node-gyp/bin/node-gyp.js');
  run(process.execPath, [script, '--loglevel=error', ...args]);
}

function configureIfChanged() {
  const stampFile = join(root, 'build/configured');
  const stamp = [
    process.version,
    readFileSync(join(root, 'binding.gyp'), 'utf8'),
    ...outputLines(process.execPath, ['scripts/native-sources.js']),
  ].join('\n');
  if (existsSync(stampFile) && readFileSync(stampFile, 'utf8') === stamp) return;

  const prefix = dirname(dirname(process.execPath));
  const hasHeaders = existsSync(join(prefix, 'include/node/node_api.h'));
  nodeGyp(['configure', ...(hasHeaders ? [`--nodedir=${prefix}`] : [])]);
  writeFileSync(stampFile, stamp);
}

if (!(process.argv.includes('--unless-built') && isBuilt())) {
  configureIfChanged();
  process.env.MAKEFLAGS ??= '--no-print-directory';
  nodeGyp(['build', '--jobs=max']);
}
