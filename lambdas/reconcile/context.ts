import { topicsOf } from '../alerts/topics';
import { documentsApi } from '../aws/documents';
import { describeError } from '../aws/errors';
import { retentionApi, sizesApi } from '../aws/marked-settings';
import { commonContext } from '../context';
import { emit, reportDenial, setting, type Runtime } from '../runtime';

export function createContext(runtime: Runtime) {
  const common = commonContext(runtime);
  return {
    ...common,
    stateMachineArn: setting(runtime.env, 'STATE_MACHINE_ARN'),
    /** When each group, by its ARN, was last seen to have another coordinator's hook. */
    rivalsGroups: new Map<string, number>(),
    /** When a sweep first saw each instance wait without an open record. */
    unclaimedSince: new Map<string, number>(),
    sizes: sizesApi(common.groups.client),
    retention: retentionApi(common.groups.client),
    documents: documentsApi(runtime.clientConfig),
    topics: topicsOf(runtime.clientConfig),

    /** Trouble with one group or instance must hold up no other. The next sweep tries it again. */
    async isolated<Value>(subject: object, work: () => Promise<Value>): Promise<Value | undefined> {
      try {
        return await work();
      } catch (error) {
        runtime.logger.error('Reconciling failed', { ...subject, problem: describeError(error) });
        emit(runtime, { ReconcileFailures: [1, 'Count'] });
        reportDenial(runtime, error);
        return undefined;
      }
    },
  };
}

export type Context = ReturnType<typeof createContext>;
