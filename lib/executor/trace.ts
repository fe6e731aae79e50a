import { invalidArgument } from '../arguments.js';
import type { BatchReport } from './report.js';

/**
 * JSON in the Trace Event format, which Perfetto opens: a process for each job's label, a track
 * for each slot, and each batch as a slice with its phases below it.
 */
export function formatTrace(batches: Iterable<BatchReport>): string {
  if (typeof batches?.[Symbol.iterator] !== 'function') {
    throw invalidArgument('batches', "the batches of a job's report", batches);
  }
  // Runs that were gathered into one batch each report it.
  const distinct = new Map([...batches].map((batch) => [batch.id, batch]));
  const processes = new Map<string, number>();
  const tracks = new Map<string, number>();
  const traceEvents: object[] = [];

  const trackOf = ({ label, device = 'cpu', slot }: BatchReport) => {
    const newId = () => processes.size + tracks.size + 1;
    const pid = processes.get(label) ?? newId();
    if (!processes.has(label)) {
      processes.set(label, pid);
      traceEvents.push({ ph: 'M', name: 'process_name', pid, args: { name: label } });
    }
    const name = `${device} slot ${slot}`;
    const tid = tracks.get(`${pid} ${name}`) ?? newId();
    if (!tracks.has(`${pid} ${name}`)) {
      tracks.set(`${pid} ${name}`, tid);
      traceEvents.push({ ph: 'M', name: 'thread_name', pid, tid, args: { name } });
    }
    return { pid, tid };
  };

  for (const batch of distinct.values()) {
    const { id, path, reason, items, bytes, spans } = batch;
    const track = trackOf(batch);
    // In whole microseconds, or rounding could make a phase outlast its batch.
    const slice = (name: string, start: number, end: number) => {
      const ts = Math.round(start * 1000);
      return { ph: 'X', cat: 'kernelpact', name, ...track, ts, dur: Math.round(end * 1000) - ts };
    };
    const whole = slice(`batch ${id}`, spans[0]?.start ?? 0, spans.at(-1)?.end ?? 0);
    traceEvents.push({ ...whole, args: { path, reason, items, bytes } });
    for (const { phase, start, end } of spans) traceEvents.push(slice(phase, start, end));
  }
  return JSON.stringify({ displayTimeUnit: 'ms', traceEvents });
}
