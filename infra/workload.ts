import { Annotations, ArnFormat, CustomResource, Stack, Tags, Token } from 'aws-cdk-lib';
import { CfnAutoScalingGroup, type AutoScalingGroup } from 'aws-cdk-lib/aws-autoscaling';
import { CfnTopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { ConfigError, type WorkloadProps } from '../config';
import { parseDeployable } from '../config/deployable';
import { ALERTS_TAG, DEFAULT_REGISTRAR_NAME, WORKLOAD_RESOURCE, WORKLOAD_TAG } from '../lambdas/core/names';
import type { DrainCoordinator } from './coordinator';
import { refuseMisspeltWorkloadProps } from './props';
import { REGISTRAR_TIMEOUT } from './registrar';
import { settingsText } from './settings-text';

/** Every key of a workload in asg-drain.yaml, plus `name` and `coordinator`. */
export type DrainWorkloadProps = WorkloadProps & {
  /**
   * The workload's name, which a group's tag `asg-drain:workload` refers to. It must be unique in the coordinator.
   * @default - the construct's id
   */
  readonly name?: string;

  /**
   * The coordinator that drains this workload: the construct if it is in this CDK app, or else the value of its
   * stack's output `RegistrarName`.
   * @default asg-drain-workloads
   */
  readonly coordinator?: DrainCoordinator | string;
};

/**
 * Declares a workload (the drain settings for an app) in a team's own stack. The account and Region must have a
 * `DrainCoordinator`. See docs/operate/teams.md in this package.
 */
export class DrainWorkload extends Construct {
  readonly workloadName: string;
  private readonly registrarName: string;
  private readonly resource: CustomResource;

  constructor(scope: Construct, id: string, props: DrainWorkloadProps) {
    super(scope, id);
    const { name = id, coordinator = DEFAULT_REGISTRAR_NAME, ...settings } = props;
    refuseMisspeltWorkloadProps(id, settings);
    parseDeployable({ workloads: { [name]: settings } });
    this.workloadName = name;
    this.registrarName = typeof coordinator === 'string' ? coordinator : coordinator.registrarName;
    this.refuseTwin();

    // CloudFormation refuses to change a resource's service token, so each registrar gets a resource of its own.
    const resourceId = Token.isUnresolved(this.registrarName) ? 'Resource' : this.registrarName;
    this.resource = new CustomResource(this, resourceId, {
      resourceType: WORKLOAD_RESOURCE,
      serviceToken: Stack.of(this).formatArn({
        service: 'lambda',
        resource: 'function',
        resourceName: this.registrarName,
        arnFormat: ArnFormat.COLON_RESOURCE_NAME,
      }),
      serviceTimeout: REGISTRAR_TIMEOUT,
      properties: { Name: name, Settings: settingsText(settings) },
    });
    if (typeof coordinator !== 'string') this.resource.node.addDependency(coordinator);
    if (settings.alertTopic) this.optIn(settings.alertTopic);
  }

  /** Tags the group with this workload's name. The group is created after the workload, and deleted before it. */
  attach(group: AutoScalingGroup | CfnAutoScalingGroup): void {
    const resource = group.node.defaultChild ?? group;
    if (!CfnAutoScalingGroup.isCfnAutoScalingGroup(resource)) {
      throw new Error(
        `${group.node.path} is not a group that this app creates, so it cannot be tagged here. ` +
          `Give it the tag ${WORKLOAD_TAG}=${this.workloadName} where it is defined.`,
      );
    }
    Tags.of(resource).add(WORKLOAD_TAG, this.workloadName, { applyToLaunchedInstances: false });
    resource.node.addDependency(this.resource);
  }

  /** The coordinator may publish to a team's topic only if it has our tag. */
  private optIn(topic: unknown) {
    const resource = Construct.isConstruct(topic) ? topic.node.defaultChild : undefined;
    if (CfnTopic.isCfnTopic(resource)) return Tags.of(resource).add(ALERTS_TAG, 'true');
    Annotations.of(this).addWarningV2(
      'asg-drain:alertTopicTag',
      `alertTopic is not a Topic that this app creates, so it cannot be tagged here. Give it the tag ${ALERTS_TAG}=true ` +
        'where it is defined, or the coordinator will not be allowed to publish to it.',
    );
  }

  /** The registrar would take the second of two in one stack for the first under a new id. */
  private refuseTwin() {
    const isTwin = (other: unknown) =>
      other instanceof DrainWorkload &&
      other !== this &&
      Stack.of(other) === Stack.of(this) &&
      other.registrarName === this.registrarName &&
      other.workloadName?.toLowerCase() === this.workloadName.toLowerCase();
    const twin = Stack.of(this).node.findAll().find(isTwin);
    if (!twin) return;
    const message = `is also declared by ${twin.node.path}`;
    throw new ConfigError([{ path: ['workloads', this.workloadName], message, fix: 'Rename one of them.' }]);
  }
}
