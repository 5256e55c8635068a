/** The top-level keys beside `workloads`, which are the coordinator's own. */
import type { z } from 'zod';
import { allowSchema } from './allow';
import { COMPANY_SECTIONS } from './company';
import { networkSchema } from './network';
import type { Problem } from './problems';
import { problemsOf } from './settings';

export const SECTIONS = {
  network: {
    schema: networkSchema,
    meaning: 'Puts the function that runs drains in a VPC, to reach a private EKS endpoint.',
  },
  allow: {
    schema: allowSchema,
    meaning: "The features that teams' own workloads may use, beyond those that the workloads in this file use.",
  },
  ...COMPANY_SECTIONS,
};

export type Sections = { readonly [Key in keyof typeof SECTIONS]?: z.input<(typeof SECTIONS)[Key]['schema']> };

export const sectionsIn = (root: object): Sections =>
  Object.fromEntries(Object.entries(root).filter(([key]) => Object.hasOwn(SECTIONS, key)));

export const sectionProblems = (root: Record<string, unknown>): Problem[] =>
  Object.entries(SECTIONS).flatMap(([key, { schema }]) => {
    const { error } = schema.optional().safeParse(root[key], { reportInput: true });
    const keys = 'shape' in schema ? Object.keys(schema.shape) : [];
    return error?.issues.flatMap((issue) => problemsOf([key], issue, () => keys)) ?? [];
  });
