import { setTimeout } from 'node:timers/promises';

/** Whether the promise is still unsettled after the event loop has run for a while. */
export function staysPending(promise, milliseconds = 30) {
  const settled = () => false;
  return Promise.race([promise.then(settled, settled), setTimeout(milliseconds, true)]);
}

/** Fails by the test's time limit if the condition never comes true. */
export async function until(condition) {
  while (!condition()) await setTimeout(5);
}
