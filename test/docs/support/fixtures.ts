// What many pages take for granted.
import { saxpyDefinition, saxpySource } from '../../support/saxpy.js';

export const saxpyFiles = {
  'saxpy.hip': saxpySource,
  'saxpy.contract.json': JSON.stringify(saxpyDefinition),
};

/** Declares the contract `saxpy`, with the type that a user's would have. */
export const givenSaxpy = `
  import { defineContract } from 'kernelpact';
  const saxpy = defineContract(${JSON.stringify(saxpyDefinition)});`;
