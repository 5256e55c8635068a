import type { Site } from './site';

/** Only a finding is a fault. */
export interface Note {
  readonly kind: 'finding' | 'advice' | 'notChecked';
  readonly message: string;
  readonly remedy?: string;
}

/** It passes if it has no finding and could check everything. One that throws was not checked. */
export interface Check {
  readonly name: string;
  appliesTo?(site: Site): boolean;
  run(site: Site): Note[] | Promise<Note[]>;
}

export const finding = (message: string, remedy: string): Note => ({ kind: 'finding', message, remedy });
export const advice = (message: string, remedy: string): Note => ({ kind: 'advice', message, remedy });
export const notChecked = (message: string, remedy?: string): Note => ({ kind: 'notChecked', message, remedy });

const MOST_NAMED = 5;

export function some(names: readonly string[]): string {
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
  return names.slice(0, MOST_NAMED).join(', ') + more;
}
