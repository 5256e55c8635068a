/** The Linux documents, run by a real shell against real processes. */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { waitUntilListening } from '../../../rehearsal/host';
import { type Instance, onInstance, until, VOLUME } from '../../instance/harness';
import type { AppSetup, Implementation, Setup, Subject } from '../implementation';

const FLUENT_BIT = {
  storage: JSON.stringify({ storage_layer: { chunks: { total_chunks: 0 } } }),
  prometheus: 'fluentbit_output_dropped_records_total{name="s3.0"} 0\n',
};

export const settingsOf = ({ busy, quirk }: AppSetup) => ({
  active: quirk === 'answers-nonsense' ? 'soon' : busy ? '1' : '0',
  ...(quirk === 'refuses-to-drain' && { drainStatus: '500' }),
  ...(quirk === 'ignores-sigterm' ? { onTerm: 'ignore' } : { leavesOn: 'SIGTERM' }),
});

export const shell: Implementation = async (setup, body) => {
  const { workload, apps: [first, second] = [{}], volume } = setup;
  const disk = { volumeId: VOLUME.id, directory: mkdtempSync(join(tmpdir(), 'asg-drain-disk-')) };
  const others = {
    ...(second && { db: { port: 8081, app: settingsOf(second) } }),
    ...(workload.consul && { consul: { port: 8500 } }),
    ...(workload.fluentBit && { 'fluent-bit': { port: 2020, app: FLUENT_BIT } }),
  };
  const options = { workload, app: settingsOf(first), others, disk: volume === 'mounted' ? disk : undefined };
  try {
    await onInstance(options, (instance) => {
      if (volume === 'attached') instance.host.attachDisk(disk.volumeId, disk.directory);
      instance.write('var/log/api.log', 'line\n');
      instance.write('opt/aws/amazon-cloudwatch-agent/logs/state/api', `5\n${instance.directory}/var/log/api.log`);
      return body(subjectOf(instance, setup));
    })();
  } finally {
    rmSync(disk.directory, { recursive: true });
  }
};

function subjectOf({ host, directory, events, apps: clients, ...first }: Instance, { apps = [{}] }: Setup): Subject {
  const units = host.units.slice(0, apps.length);
  const running = () => units.map(({ state }) => state === 'active' || state === 'deactivating');
  return {
    machine: {
      runStep: (step) =>
        host.runStep({ ...step, script: step.script.replace(/\/(var\/log|opt\/aws)/g, `${directory}$&`) }),
      shutDown: () => host.shutDown(),
      async boot() {
        await host.boot();
        const started = units.filter((_, index) => running()[index]);
        await Promise.all(started.map(({ options }) => waitUntilListening(host, clients[options.name].port)));
      },
    },
    untilCounted: () => first.sampled(),
    finishWork: async () => void (await first.set('active', '0')),
    async crash() {
      await first.call('/exit/1');
      await until(() => !running()[0]);
    },
    running,
    isMounted: () => events.findLast(({ kind }) => kind === 'mounted' || kind === 'unmounted')?.kind === 'mounted',
  };
}
