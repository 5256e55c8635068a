import type { Service } from './service';
import type { World } from './world';

export class Sqs implements Service {
  constructor(readonly world: World) {}

  readonly operations = {};
}
