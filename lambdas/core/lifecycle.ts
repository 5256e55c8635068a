/** What Auto Scaling's and EC2's state names mean for a drain. */

const RETURNING = ['Warmed:Pending:Wait', 'ReplacingRootVolume:Wait'];
const LEAVING_POOL = 'Warmed:Terminating:Wait';

export type Transition = 'terminate' | 'launch';

/** Whose hooks may hold an instance in this state: ours, or someone else's. Two of the states serve both kinds. */
export function transitionsAt(state = ''): Transition[] {
  if (RETURNING.includes(state)) return ['terminate', 'launch'];
  if (state === 'Pending:Wait') return ['launch'];
  return state === LEAVING_POOL || state === 'Terminating:Wait' ? ['terminate'] : [];
}

export const isWaiting = (state?: string) => transitionsAt(state).length > 0;

export const isWarm = (state: string) => state.startsWith('Warmed:');

/** The instance will serve again, from the warm pool or with a new root volume. */
export const willReturn = (state: string) => RETURNING.includes(state);

/** If it was drained, only our launch hook can undo that: it is on its way back, or no reboot will start its app. */
export const needsUndoing = (state: string) =>
  /^(Warmed:(Running|Hibernated)|ReplacingRootVolume:Proceed|RootVolumeReplaced|Pending(:Wait)?)$/.test(state);

export const isLeavingPool = (state: string) => state === LEAVING_POOL;

/** Auto Scaling is draining the attached load balancers, and the hook comes next. */
export const isAboutToWait = (state: string) => ['Terminating', 'ReplacingRootVolume'].includes(state);

export const isRetained = (state = '') => state.endsWith(':Retained');

/** Every hook is over. An instance that Auto Scaling no longer lists has no state. */
export const isPastHooks = (state?: string) => state === undefined || /(:Proceed|:Retained|Terminated)$/.test(state);

export const DEAD_STATES = ['shutting-down', 'terminated', 'stopping', 'stopped'];

export const ENDED_COMMAND_STATUSES = ['Success', 'Failed', 'TimedOut', 'Cancelled'];
