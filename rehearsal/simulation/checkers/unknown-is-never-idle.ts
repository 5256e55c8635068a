import type { Checker } from '../evidence';
import { releasedAliveAt } from './nothing-stops-early';

export const unknownIsNeverIdle: Checker = function* ({ departures }) {
  for (const departure of departures) {
    const { instance, app, record, timeUpAt, isRelease, action } = departure;
    const { machine, id } = instance;
    if ((app.quirk !== 'answers-nonsense' && machine.documents.size > 0) || record?.outcome === 'skipped') continue;

    if (record?.outcome === 'drained') yield `${id} counts as drained, though no count was ever read from it`;
    const letGoAt = Math.min(
      app.signalledAt ?? Infinity,
      (action?.by === 'call' && releasedAliveAt(departure)) || Infinity,
    );
    if (!isRelease && letGoAt < timeUpAt)
      yield `${id} was let go before its time, though no count was ever read from it`;
  }
};
