// Every kernel of the operators keeps its contract.
import { createVerifier, formatReport } from 'kernelpact/testing';
import { afterAll, describe, expect, test } from 'vitest';
import { gpuCatalog, hostCatalog } from '../../dist/inference/operators/catalog.js';
import { lacksRocm } from '../support/simulator.js';

const simulated = (target, waveSize, matrixUnits) => ({
  name: target,
  where: { sim: target },
  catalog: gpuCatalog({ target, waveSize, matrixUnits, computeUnits: 1 }, 'f16'),
});
const devices = [
  { name: 'the host', where: { device: 'host' }, catalog: hostCatalog() },
  ...(lacksRocm ? [] : [simulated('gfx1151', 32, 'wmma'), simulated('gfx942', 64, 'mfma')]),
];

/** In order, but with the last past the rows, where the kernels must stop. */
const offsets = ({ length, args }) =>
  Array.from({ length }, (_, index) =>
    Math.floor((index * (args.rows + 2)) / Math.max(length - 1, 1)),
  );

/** Sizes around the edges of tiles, and small enough for the simulator. */
function optionsFor(operator, entry) {
  const isOnUnits = entry.includes('OnUnits');
  const rows = [1, 9, 17];
  const width = entry === 'layerNorm<8>' ? [8, 520] : [1, 65, 131];
  return {
    matmul: {
      args: {
        m: [1, 33, 129],
        n: isOnUnits ? [8, 72, 136] : [1, 33, 65],
        k: isOnUnits ? [0, 8, 136] : [0, 3, 17],
        activation: [0, 1, 2, 3],
      },
    },
    attention: {
      args: {
        rows: [1, 17, 70],
        heads: [1, 2],
        headSize: isOnUnits ? Number(entry.match(/\d+/)[0]) : [1, 20],
        sequences: [1, 3],
        longest: [0, 70],
      },
      inputs: { offsets },
    },
    layerNorm: { args: { rows, width, epsilon: 1e-5 } },
    softmax: { args: { rows, width } },
    gather: { args: { rows, width, tableRows: [1, 5] }, indices: { indices: 'tableRows + 2' } },
    pool: {
      args: { rows, width, sequences: [1, 3], mode: [0, 1, 2, 3, 4], normalize: [0, 1] },
      inputs: { offsets },
    },
    cast: { args: { length: [1, 257] } },
  }[operator];
}

describe.each(devices)('on $name', ({ where, catalog: { source, defines, variants } }) => {
  const verifier = createVerifier(where);
  afterAll(() => verifier.dispose());
  const code = {
    source,
    defines,
    fileName: 'operators.hip',
    contracts: variants.map(({ contract }) => contract),
  };

  test.each(variants)('$contract.entry', async ({ operator, contract }) => {
    const report = await verifier.verify(code, contract, {
      ...optionsFor(operator, contract.entry),
      cases: 8,
    });
    expect(report.ok, formatReport(report)).toBe(true);
    expect(report.launches).toBeGreaterThan(1);
  });
});
