// Under the simulator: launches one kernel, waiting each time, as often as the argument says.
import { openDevice, readArtifact } from 'kernelpact';
import { copiedBytes, pdi, streamOf } from './npu-program.js';

await using device = await openDevice('npu');
const kernel = await device.load(await readArtifact(pdi, { insts: streamOf(1) }), {
  entry: 'copy',
  args: [
    { name: 'from', type: 'u8', access: 'read', length: copiedBytes },
    { name: 'to', type: 'u8', access: 'write', length: copiedBytes },
  ],
});
const [from, to] = [device.alloc('u8', copiedBytes), device.alloc('u8', copiedBytes)];
for (let launch = 0; launch < Number(process.argv[2]); launch++) {
  kernel.launch({ from, to });
  await device.synchronize();
}
