import { notModelled } from '../service';
import { fail } from './status';
import type { KubeObject, Selector } from './store';

const FIELDS: Record<string, Record<string, (object: KubeObject) => unknown>> = {
  nodes: { 'spec.unschedulable': ({ spec }) => spec.unschedulable ?? false },
  pods: {
    'metadata.namespace': ({ metadata }) => metadata.namespace,
    'spec.nodeName': ({ spec }) => spec.nodeName ?? '',
    'status.phase': ({ status }) => status.phase,
  },
};

function terms(text: string, reader: (key: string) => (object: KubeObject) => unknown): Selector[] {
  return (text ? text.split(',') : []).map((term) => {
    const [, not, key = '', operator, value] =
      /^(!?)([\w./-]+)(?:(!=|==?)([\w./:-]*))?$/.exec(term.trim()) ?? notModelled(`the selector ${term}`);
    const read = reader(key);
    if (!operator) return (object) => (read(object) === undefined) === Boolean(not);
    return (object) => (String(read(object)) === value) !== (operator === '!=');
  });
}

export function selector(resource: string, query: Record<string, string>, namespace?: string): Selector {
  const field = (key: string) =>
    key === 'metadata.name'
      ? ({ metadata }: KubeObject) => metadata.name
      : (FIELDS[resource]?.[key] ?? fail(400, `field label not supported: ${key}`));
  const all = [
    ...terms(query.labelSelector ?? '', (key) => (object) => object.metadata.labels?.[key]),
    ...terms(query.fieldSelector ?? '', field),
    ...terms(namespace ? `metadata.namespace=${namespace}` : '', field),
  ];
  return (object) => all.every((selects) => selects(object));
}
