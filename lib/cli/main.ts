#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { KernelpactError } from '../errors.js';
import { addCompileCommand } from './compile.js';
import { addDoctorCommand } from './doctor.js';
import { exitCodeOf, exitCodes } from './exit-codes.js';
import { addInspectCommand } from './inspect.js';
import { addRunCommand } from './run.js';
import { addSelftestCommand } from './selftest.js';
import { addServeCommand } from './serve.js';
import { addSimCommand } from './sim.js';
import { addVerifyCommand } from './verify.js';

const program = new Command('kernelpact')
  .description('Run GPU kernels that are checked against their contracts.')
  .enablePositionalOptions()
  .exitOverride();

addDoctorCommand(program);
addInspectCommand(program);
addCompileCommand(program);
addRunCommand(program);
addVerifyCommand(program);
addSelftestCommand(program);
addSimCommand(program);
addServeCommand(program);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? exitCodes.fine : exitCodes.usage;
  } else if (error instanceof KernelpactError) {
    console.error(`kernelpact: ${error.message}`);
    process.exitCode = exitCodeOf(error);
  } else {
    throw error;
  }
}
