import { seededRandom } from '../clock';

/** Every choice of a run comes from here, so that its seed repeats it. */
export class Dice {
  private readonly next: () => number;

  constructor(seed: number) {
    this.next = seededRandom(Math.imul(seed, 0x2c1b3c6d) ^ 0x297a2d39);
  }

  chance(probability: number): boolean {
    return this.next() < probability;
  }

  /** A whole number, both ends included. */
  between(low: number, high: number): number {
    return low + Math.floor(this.next() * (high - low + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.between(0, items.length - 1)]!;
  }

  sometimes<Value>(probability: number, draw: () => Value): Value | undefined {
    return this.chance(probability) ? draw() : undefined;
  }
}
