/** What a drain document answers to an order in the mode `inspect`. */

export interface InspectedApp {
  readonly name: string;
  /** Its supervisor and preset, and any of `held`, `exits` and `items`. */
  readonly traits: readonly string[];
  readonly stopSeconds: number;
  /** Set if it does not run: its load state, or `unknown` if the supervisor said nothing of it. */
  readonly unitProblem?: string;
  readonly probeProblem?: string;
  /** As systemd spells it. */
  readonly systemdTimeout?: string;
  /** The setting on its command line or in its environment, such as `graceful-timeout 60`. */
  readonly ownTimeout?: string;
}

export interface Inspection {
  readonly missingTools: readonly string[];
  readonly apps: readonly InspectedApp[];
}

/**
 * Undefined unless the answer is whole.
 *
 *     DRAIN missing TOOL
 *     DRAIN app NUMBER KEY TEXT
 *     DRAIN inspected
 */
export function parseInspection(drain: number, outputs: readonly string[]): Inspection | undefined {
  const text = outputs.join('\n');
  const matching = (pattern: string) => [...text.matchAll(new RegExp(`^${drain} ${pattern}$`, 'gm'))];
  if (matching('inspected').length === 0) return undefined;
  const apps = matching('app (\\d+) name (.*)').map(([, number, name = '']): InspectedApp => {
    const told = (key: string) => matching(`app ${number} ${key} (.+)`)[0]?.[1]?.trim();
    return {
      name,
      traits: told('traits')?.split(/ +/) ?? [],
      stopSeconds: Number(told('stopMs')) / 1000,
      unitProblem: told('unitProblem'),
      probeProblem: told('probeProblem'),
      systemdTimeout: told('systemdTimeout'),
      ownTimeout: told('ownTimeout'),
    };
  });
  return { missingTools: matching('missing (\\S+)').map(([, tool = '']) => tool), apps };
}
