/** Whether a rehearsal's instances are real processes or models, and how the user is told. */
import { InvalidArgumentError } from 'commander';
import type { GameDay } from '../../rehearsal/game-days/game-day';
import type { Choice } from './choose';

const REMEDY =
  'Run it in WSL or a Linux container, or drain your app on a Linux test host with the script from "asg-drain script".';

/** These start the user's own programs. */
const OWN_OPTIONS = ['app', 'unit', 'client'] as const;

/** Only Linux can run an instance's shell. */
export function isModelled(options: Choice & { readonly modelled?: boolean }): boolean {
  const isLinux = process.platform === 'linux';
  const own = OWN_OPTIONS.find((name) => options[name] !== undefined);
  if (!own) return options.modelled === true || !isLinux;
  if (!isLinux)
    throw new InvalidArgumentError(`--${own} needs Linux, to drain real processes with an instance's shell. ${REMEDY}`);
  if (options.modelled)
    throw new InvalidArgumentError(
      `--modelled starts no process, so it cannot run --${own}. Leave out one of the two options.`,
    );
  return false;
}

export const modelledNotice = ({ platform }: GameDay) =>
  'The instances, their apps and the traffic are modelled here, so every figure is simulated. ' +
  (platform === 'windows'
    ? 'On Linux with pwsh on the PATH, this game day can run the real PowerShell against real processes.'
    : 'On Linux, this game day can run the real shell against real processes.');

export const whatWasReal = (simulated: boolean) =>
  simulated
    ? "These figures are simulated. The coordinator's code was real. The instances, the traffic and AWS were local models."
    : 'The processes and traffic were real. AWS was a local model.';
