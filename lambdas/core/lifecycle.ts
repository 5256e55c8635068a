/** What Auto Scaling's and EC2's state names mean for a drain. */

const RETURNING = ['Warmed:Pending:Wait', 'ReplacingRootVolume:Wait'];
const LEAVING_POOL = 'Warmed:Terminating:Wait';

/** A terminate hook may hold the instance: ours, or someone else's. */
export const isWaiting = (state = '') => [...RETURNING, LEAVING_POOL, 'Terminating:Wait'].includes(state);

/** The instance will serve again, from the warm pool or with a new root volume. */
export const willReturn = (state: string) => RETURNING.includes(state);

export const isLeavingPool = (state: string) => state === LEAVING_POOL;

/** Auto Scaling is draining the attached load balancers, and the hook comes next. */
export const isAboutToWait = (state: string) => ['Terminating', 'ReplacingRootVolume'].includes(state);

export const isRetained = (state = '') => state.endsWith(':Retained');

/** Every hook is over. An instance that Auto Scaling no longer lists has no state. */
export const isPastHooks = (state?: string) => state === undefined || /(:Proceed|:Retained|Terminated)$/.test(state);

export const DEAD_STATES = ['shutting-down', 'terminated', 'stopping', 'stopped'];

export const ENDED_COMMAND_STATUSES = ['Success', 'Failed', 'TimedOut', 'Cancelled'];
