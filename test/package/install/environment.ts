import { delimiter } from 'node:path';

/** This process's environment, without the ways into the checkout that npm and vitest add. */
export function userEnvironment(): NodeJS.ProcessEnv {
  const added = /^(NODE_(PATH|ENV)|npm_(?!config_)\w+|npm_config_(\w*prefix|node_gyp|loglevel))$/;
  const kept = Object.entries(process.env).filter(([name]) => !added.test(name));
  const folders = process.env.PATH.split(delimiter).filter((path) => !/node_modules/.test(path));
  return { ...Object.fromEntries(kept), PATH: folders.join(delimiter) };
}
