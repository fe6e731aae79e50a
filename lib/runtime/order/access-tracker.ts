// Who last wrote and read each byte of a block. It knows no device: an actor is anything whose
// work runs in the order of its tickets.

/** Is told of the earlier work that a new access must follow. */
export interface Follower<Actor> {
  follow(actor: Actor, ticket: number): void;
}

/** The ranges are in order and do not overlap. */
export function firstEndingAfter(ranges: readonly { end: number }[], position: number): number {
  let low = 0;
  let high = ranges.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((ranges[middle] as { end: number }).end > position) high = middle;
    else low = middle + 1;
  }
  return low;
}

class Segment<Actor> {
  start: number;
  end: number;
  writer: Actor | undefined = undefined;
  writeTicket = 0;
  // One reader is kept inline, so that the usual case allocates nothing.
  reader: Actor | undefined = undefined;
  readTicket = 0;
  otherReaders: Map<Actor, number> | undefined = undefined;

  constructor(start: number, end: number) {
    this.start = start;
    this.end = end;
  }

  /** Keeps what lies before `at`, and returns the rest. */
  split(at: number): Segment<Actor> {
    const rest = Object.assign(new Segment<Actor>(at, this.end), this, { start: at });
    rest.otherReaders &&= new Map(rest.otherReaders);
    this.end = at;
    return rest;
  }

  tell(follower: Follower<Actor>, writes: boolean): void {
    if (this.writer !== undefined) follower.follow(this.writer, this.writeTicket);
    if (!writes || this.reader === undefined) return;
    follower.follow(this.reader, this.readTicket);
    if (this.otherReaders === undefined) return;
    for (const [reader, ticket] of this.otherReaders) follower.follow(reader, ticket);
  }

  write(actor: Actor, ticket: number): void {
    this.writer = actor;
    this.writeTicket = ticket;
    this.reader = undefined;
    this.otherReaders = undefined;
  }

  read(actor: Actor, ticket: number): void {
    if (this.reader === undefined || this.reader === actor) {
      this.reader = actor;
      this.readTicket = ticket;
    } else {
      this.otherReaders ??= new Map();
      this.otherReaders.set(actor, ticket);
    }
  }
}

export class AccessTracker<Actor> {
  /** In order, without overlap. Bytes that nobody has touched have no segment. */
  #segments: Segment<Actor>[] = [];
  /** One of the segments, which spares a search when its range is used again. */
  #latest: Segment<Actor> | undefined = undefined;
  /** Grows with whatever `forget` could drop. */
  clutter = 0;

  /** Reports what conflicts with an access: the last writes, and for a write the reads since. */
  conflicts(start: number, end: number, writes: boolean, follower: Follower<Actor>): void {
    const segments = this.#segments;
    for (let index = firstEndingAfter(this.#segments, start); index < segments.length; index++) {
      const segment = segments[index] as Segment<Actor>;
      if (segment.start >= end) return;
      segment.tell(follower, writes);
    }
  }

  record(start: number, end: number, writes: boolean, actor: Actor, ticket: number): void {
    const latest = this.#latest;
    const isLatest = latest !== undefined && latest.start === start && latest.end === end;
    const segment = isLatest ? latest : this.#find(start, end);
    if (segment === undefined) this.#recordNewRange(start, end, writes, actor, ticket);
    else if (writes) segment.write(actor, ticket);
    else this.#read(segment, actor, ticket);
  }

  #find(start: number, end: number): Segment<Actor> | undefined {
    const found = this.#segments.at(firstEndingAfter(this.#segments, start));
    this.#latest = found?.start === start && found.end === end ? found : undefined;
    return this.#latest;
  }

  #recordNewRange(start: number, end: number, writes: boolean, actor: Actor, ticket: number): void {
    const segments = this.#segments;
    const first = this.#cutAt(start);
    const last = this.#cutAt(end);
    if (writes) {
      const segment = new Segment<Actor>(start, end);
      segment.write(actor, ticket);
      segments.splice(first, last - first, segment);
      this.clutter++;
      return;
    }
    for (let at = first, position = start; position < end; at++) {
      const gapEnd = Math.min(segments[at]?.start ?? end, end);
      if (gapEnd > position) segments.splice(at, 0, new Segment(position, gapEnd));
      const segment = segments[at] as Segment<Actor>;
      this.#read(segment, actor, ticket);
      position = segment.end;
    }
    this.clutter++;
  }

  /** Drops the accesses that have finished. Returns how many entries are left. */
  forget(isDone: (actor: Actor, ticket: number) => boolean): number {
    let left = 0;
    this.#latest = undefined;
    this.#segments = this.#segments.filter((segment) => {
      for (const [reader, ticket] of segment.otherReaders ?? []) {
        if (isDone(reader, ticket)) segment.otherReaders?.delete(reader);
      }
      const before = left;
      segment.tell({ follow: (actor, ticket) => (left += isDone(actor, ticket) ? 0 : 1) }, true);
      return left > before;
    });
    this.clutter = 0;
    return left;
  }

  #read(segment: Segment<Actor>, actor: Actor, ticket: number): void {
    segment.read(actor, ticket);
    if (segment.reader !== actor) this.clutter++;
  }

  /** Makes `position` a boundary, and returns the index of the first segment after it. */
  #cutAt(position: number): number {
    const index = firstEndingAfter(this.#segments, position);
    const segment = this.#segments[index];
    if (!segment || segment.start >= position) return index;
    this.#segments.splice(index + 1, 0, segment.split(position));
    return index + 1;
  }
}
