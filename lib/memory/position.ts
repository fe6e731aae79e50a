/** Where a buffer lies in its block. Its views and holders share one, so that they move with it. */
export class Position {
  /** For buffers that have a block to themselves. */
  static readonly start = new Position(0);
  /** Counts the moves of all buffers on this thread. */
  static moves = 0;

  offset: number;
  /** What `moves` came to with this buffer's last move. */
  movedAt = 0;

  constructor(offset: number) {
    this.offset = offset;
  }

  get canMove(): boolean {
    return this !== Position.start;
  }

  moveTo(offset: number): void {
    this.offset = offset;
    this.movedAt = ++Position.moves;
  }
}
