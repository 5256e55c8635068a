/** How long each kind of load balancer may still send new requests to a target after its deregistration. */
export const DEFAULT_SETTLE_SECONDS = { application: 30, network: 150, classic: 30 } as const;

export type BalancerKind = keyof typeof DEFAULT_SETTLE_SECONDS;
