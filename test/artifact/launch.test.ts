import { describe, expect, test } from 'vitest';
import { lacksRocm, runSimulatedScript } from '../support/simulator.js';
import { buffer, contract, gather } from './support/load-cases.js';
import { assemble, compileBundle, lacksLlvm, pointer, save, value } from './support/toolchain.js';

describe.skipIf(lacksLlvm || lacksRocm).each(['gfx1151', 'gfx942'])(
  'a loaded kernel on %s',
  (target) => {
    /** `body` has `device`, `load(contract)` and `read(buffer)`, and returns a result. */
    async function run(body, binary = compileBundle(['gfx1151', 'gfx942:xnack-'])) {
      const { status, stdout, stderr } = await runSimulatedScript(
        { target },
        `import { openDevice, readArtifact } from 'kernelpact';
       const device = await openDevice('amd');
       const artifact = await readArtifact(${JSON.stringify(save(binary))});
       const load = (contract) => device.load(artifact, contract);
       const read = async (buffer) => [...(await buffer.read())];
       console.log(JSON.stringify(await (async () => { ${body} })()));
       await device.dispose();`,
      );
      expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
      return JSON.parse(stdout);
    }

    test('takes a struct by value, and checks the pointer in it', async () => {
      const result = await run(`
      const kernel = await load(${JSON.stringify(gather())});
      const values = await device.upload(Int32Array.of(1, 2, 3));
      const out = device.alloc('i32', 4);
      kernel.launch({ row: { step: 200, values, length: 3 }, out });
      try {
        kernel.launch({ row: { step: 1, values, length: 4 }, out });
      } catch ({ violations }) {
        return { out: await read(out), violations };
      }`);
      expect(result).toMatchObject({
        out: [201, 202, 203, 0],
        violations: [{ rule: 'extent', arg: 'row.values' }],
      });
    });

    test('has its globals, relocated, and keeps them between launches', async () => {
      const count = contract('count', [buffer('out', 'write', { length: 2 })], { block: [1] });
      const result = await run(`
      const kernel = await load(${JSON.stringify(count)});
      const counters = kernel.global('counters', 'i32');
      const initial = await read(counters);
      await counters.write(Int32Array.of(100, 0, 0, 7));
      const out = device.alloc('i32', 2);
      kernel.launch({ out });
      kernel.launch({ out });
      return { initial, out: await read(out), after: await read(counters) };`);
      expect(result).toEqual({ initial: [10, 20, 30, 40], out: [102, 7], after: [102, 0, 0, 7] });
    });

    test('gets its hidden arguments from HIP', async () => {
      const convolve = contract('convolve', [buffer('out', 'write'), { name: 'pad', type: 'i32' }]);
      const result = await run(`
      const out = device.alloc('i32', 1);
      (await load(${JSON.stringify(convolve)})).launch({ out, pad: 1000 });
      return read(out);`);
      expect(result).toEqual([1064]);
    });

    test.runIf(target === 'gfx1151')(
      'finds zeros in the padding of an assembled kernel',
      async () => {
        const code = `
      s_load_b128 s[4:7], s[0:1], 0
      s_waitcnt lgkmcnt(0)
      v_mov_b32 v1, 0
      v_mov_b32 v2, s6
      v_mov_b32 v3, s7
      global_store_b64 v1, v[2:3], s[4:5]`;
        const args = [pointer('out', 0), value('pad', 8), value('m', 12), value('pad', 16, 12)];
        const binary = assemble([
          { name: 'other' },
          { name: 'k', code, args, kernarg_segment_size: 16 },
        ]);
        const copy = contract('k', [
          buffer('out', 'write', { length: 2 }),
          { name: 'm', type: 'i32', offset: 12 },
        ]);
        const body = `
      const out = await device.upload(Int32Array.of(-1, -1));
      (await load(${JSON.stringify(copy)})).launch({ out, m: 5 });
      return read(out);`;
        expect(await run(body, binary)).toEqual([0, 5]);
      },
    );
  },
);
