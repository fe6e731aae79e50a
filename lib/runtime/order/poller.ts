// Notices completions. A short wait is cheapest to poll once per turn of the event loop; a longer
// one is handed to the addon's sleeping thread.
import { performance } from 'node:perf_hooks';
import { setImmediate, setTimeout } from 'node:timers';
import { type Handle, native, type Ticket, topics } from '../../binding/runtime.js';
import type { WaitTimer } from './wait-timer.js';

export interface Polled {
  readonly timer: WaitTimer;
  readonly handle: Handle;
  /** 0 if nobody waits. */
  readonly awaited: Ticket;
  poll(hopedFor: Ticket): void;
}

const open = new Set<Polled>();
const awaited: Polled[] = [];
/** Those that the addon's thread is watching. */
const watched = new Set<Polled>();
let isTurnDue = false;

function setWatched(stream: Polled, isWatched: boolean): void {
  if (isWatched !== watched.has(stream)) native.keepAlive(isWatched);
  if (isWatched) watched.add(stream);
  else watched.delete(stream);
  native.watch(stream.handle, isWatched ? stream.awaited : 0);
}

function turn(): void {
  // Spinning is worth it for one stream only.
  for (let index = 0; index < awaited.length; index++) {
    const stream = awaited[index] as Polled;
    if (stream.awaited > 0) stream.poll(index === 0 ? stream.awaited : 0);
  }
  isTurnDue = false;
  for (let index = awaited.length - 1; index >= 0; index--) {
    if (staysPolled(awaited[index] as Polled)) continue;
    awaited[index] = awaited.at(-1) as Polled;
    awaited.pop();
  }
  if (awaited.length > 0) nextTurn();
}

function staysPolled(stream: Polled): boolean {
  if (stream.awaited === 0) return false;
  const delay = stream.timer.nextPoll(performance.now());
  if (delay === 0) return true;
  setWatched(stream, true);
  if (delay < Infinity) setTimeout(startPolling, delay, stream).unref();
  return false;
}

function startPolling(stream: Polled): void {
  if (watched.size > 0 && watched.has(stream)) setWatched(stream, false);
  if (stream.awaited === 0) return;
  if (!awaited.includes(stream)) awaited.push(stream);
  nextTurn();
}

function nextTurn(): void {
  if (!isTurnDue) setImmediate(turn);
  isTurnDue = true;
}

// Any stream may have halted, whether or not it is awaited.
function onNews(): void {
  for (const stream of open) stream.poll(0);
  for (const stream of watched) setWatched(stream, true);
}

export function addStream(stream: Polled): void {
  if (open.size === 0) native.listen(topics.streams, onNews);
  open.add(stream);
}

export function removeStream(stream: Polled): void {
  open.delete(stream);
}

export function awaitedChanged(stream: Polled): void {
  stream.timer.end();
  startPolling(stream);
}
