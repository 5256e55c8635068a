import { CustomResource, Duration, Names, RemovalPolicy, Tags } from 'aws-cdk-lib';
import type { Dashboard, Metric } from 'aws-cdk-lib/aws-cloudwatch';
import { Rule, type OnEventOptions } from 'aws-cdk-lib/aws-events';
import type { Grant, IGrantable } from 'aws-cdk-lib/aws-iam';
import { AttributeType, BillingMode, ProjectionType, Table } from 'aws-cdk-lib/aws-dynamodb';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { RetentionDays } from 'aws-cdk-lib/aws-logs';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { DefinitionBody, StateMachine } from 'aws-cdk-lib/aws-stepfunctions';
import { Construct } from 'constructs';
import type { WorkloadProps } from '../config';
import { type AllowProps, needsAllowedBy } from '../config/allow';
import { parseDeployable } from '../config/deployable';
import { sectionsIn } from '../config/sections';
import { COORDINATOR_TAG, HOOK_PREFIX, STATUS_INDEX } from '../lambdas/core/names';
import { EVENT_SOURCE, NOTICE_TYPES } from '../lambdas/core/notices';
import { provisionsFor } from '../lambdas/core/needs';
import { Alarms } from './alarms';
import { ClusterAccess, clustersIn } from './clusters';
import { type CompanyProps, CompanyRules } from './company';
import { BundledFunction } from './function';
import { dependOn } from './depend-on';
import { Insight } from './insight';
import { metricOf, type DrainMetricOptions } from './metrics';
import { acknowledge, acknowledgeWildcard } from './nag';
import { connect, type NetworkProps } from './network';
import { grantReconciler, grantSteps } from './permissions';
import { refuseUnknownCoordinatorProps } from './props';
import { Registrar } from './registrar';
import { Triggers } from './triggers';
import { defineWorkflow } from './workflow';

export interface DrainCoordinatorProps extends NetworkProps, CompanyProps {
  /**
   * The drain settings for each kind of app, by name, with the same keys as in asg-drain.yaml. To drain an Auto
   * Scaling group, tag it `asg-drain:workload` with one of these names.
   * @default - none. `allow` must then be set, and teams declare their workloads with `DrainWorkload`
   */
  readonly workloads?: Readonly<Record<string, WorkloadProps>>;

  /**
   * The clusters and features that teams may use in workloads that they declare in their own stacks. The
   * coordinator gets the IAM permissions for them.
   * @default - teams may use only what `workloads` already use
   */
  readonly allow?: AllowProps;

  /**
   * The name of the registrar, the Lambda function that teams' stacks call to declare their workloads. Those stacks
   * call `asg-drain-workloads` by default. The name cannot change after the first deploy.
   * @default - `asg-drain-workloads` with a suffix, so that an account can have several coordinators
   */
  readonly registrarName?: string;

  /**
   * What happens to the table of drain records when the stack is destroyed.
   * @default - the table is kept
   */
  readonly removalPolicy?: RemovalPolicy;

  /**
   * How long the logs of the coordinator's Lambda functions are kept.
   * @default - three months, as long as a drain's record
   */
  readonly logRetention?: RetentionDays;
}

/** Drains the instances of every tagged Auto Scaling group in the stack's account and Region. */
export class DrainCoordinator extends Construct {
  /** The name of the lifecycle hook that attached groups get. It is unique to this construct. */
  readonly hookName: string;
  /** The name of the function that a team's `DrainWorkload`, CloudFormation resource or Terraform module calls. */
  readonly registrarName: string;
  /** Holds a record of each drain and launch. */
  readonly table: Table;
  /** Runs each drain and launch as an execution. */
  readonly stateMachine: StateMachine;
  /** Holds lifecycle events that could not start the workflow. */
  readonly deadLetters: IQueue;
  /** The topic to which the coordinator's alarms go. Subscribe your on-call team to it. */
  readonly alarmTopic: ITopic;
  readonly dashboard: Dashboard;

  constructor(scope: Construct, id: string, props: DrainCoordinatorProps) {
    super(scope, id);
    refuseUnknownCoordinatorProps<DrainCoordinatorProps>(id, props);
    const workloads = parseDeployable({ workloads: props.workloads, ...sectionsIn(props) });
    const needs = [...workloads, ...(props.allow ? needsAllowedBy(props.allow) : [])];
    const provisions = provisionsFor(needs);
    const logRetention = props.logRetention ?? RetentionDays.THREE_MONTHS;
    const hook =
      HOOK_PREFIX + Names.uniqueResourceName(this, { maxLength: 64, separator: '-', allowedSpecialCharacters: '-' });
    this.hookName = hook;
    const company = new CompanyRules(this, props);
    this.table = this.createTable(props.removalPolicy ?? RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE, company.key);

    const environment = { HOOK_NAME: hook, TABLE_NAME: this.table.tableName };
    const steps = new BundledFunction(this, 'Steps', {
      bundle: 'drain',
      description: 'asg-drain: the steps of a drain',
      timeout: Duration.seconds(30),
      memorySize: 512,
      environment,
      logRetention,
    });
    connect(steps, props);
    this.stateMachine = this.createStateMachine(steps, provisions.shortestHookSeconds);
    const reconciler = new BundledFunction(this, 'Reconciler', {
      bundle: 'reconciler',
      description: 'asg-drain: attaches tagged groups, and restarts drains that have no owner',
      // A destroy waits here for open drains. A sweep takes seconds.
      timeout: Duration.minutes(15),
      memorySize: 256,
      environment: { ...environment, STATE_MACHINE_ARN: this.stateMachine.stateMachineArn },
      logRetention,
    });

    // The CLI finds a coordinator by these tags, in whatever stack it stands.
    for (const part of [this.table, this.stateMachine, steps.logGroup]) Tags.of(part).add(COORDINATOR_TAG, hook);

    const parts = { hook, table: this.table, stateMachine: this.stateMachine, needs };
    grantSteps(steps, parts);
    grantReconciler(reconciler, parts);
    const triggers = new Triggers(this, 'Triggers', {
      hook,
      stateMachine: this.stateMachine,
      steps: steps.function,
      reconciler: reconciler.function,
    });
    this.deadLetters = triggers.deadLetters;
    for (const [id, cluster] of clustersIn(needs)) new ClusterAccess(this, id, { cluster, steps });

    const { registrarName: name } = props;
    const registrar = new Registrar(this, 'Registrar', { hook, name, table: this.table, logRetention });
    this.registrarName = registrar.name;
    // After the permissions that the workloads need.
    const revision = registrar.declare(this, props.workloads ?? {}, [...this.node.children]);

    const alarms = new Alarms(this, 'Alarms', {
      hook,
      deadLetters: this.deadLetters,
      stateMachine: this.stateMachine,
      company,
    });
    this.alarmTopic = alarms.topic;
    this.dashboard = new Insight(this, 'Insight', { hook, logGroup: steps.logGroup }).dashboard;

    const everything = [...this.node.children, ...alarms.node.children].filter(
      (part) => part !== alarms && part !== alarms.silentReconciler,
    );
    const attachment = new CustomResource(this, 'Attachment', {
      resourceType: 'Custom::AsgDrainAttachment',
      serviceToken: reconciler.function.functionArn,
      serviceTimeout: Duration.minutes(20),
      properties: { Provisions: JSON.stringify(provisions), Revision: revision, ...company.roleNaming },
    });
    // Created last, so no group gets a hook that nothing serves. Deleted first, so that open drains can finish, and a
    // destroy that is refused leaves them their alarms.
    for (const part of everything) dependOn(attachment, part);
    // Before the first sweep, and during a destroy, a silent reconciler needs nobody.
    alarms.silentReconciler.node.addDependency(attachment);
    company.apply(hook, this.stateMachine.role);
  }

  /** One of the metrics that docs/reference/records.md lists. By default, its sum over five minutes. */
  metric(metricName: string, options?: DrainMetricOptions): Metric {
    return metricOf(this.hookName, metricName, options);
  }

  /** How long drains took, in seconds. The default statistic is the average. */
  metricDrainDuration(options?: DrainMetricOptions): Metric {
    return this.metric('DrainDuration', { statistic: 'Average', ...options });
  }

  /** The number of drains that ran out of time or failed. */
  metricUncleanDrains(options?: DrainMetricOptions): Metric {
    return this.metric('UncleanDrains', options);
  }

  /** The number of jobs or requests for which a drained app could not say whether they were done. */
  metricUnknownItems(options?: DrainMetricOptions): Metric {
    return this.metric('UnknownItems', options);
  }

  /** Lets the grantee read drain records and executions. */
  grantRead(grantee: IGrantable): Grant {
    return this.table.grantReadData(grantee).combine(this.stateMachine.grantRead(grantee));
  }

  /**
   * Lets the grantee start and redrive executions, which also lets it extend a running drain, or finish one and cut
   * its work short. None of these can harm an instance that is in service.
   */
  grantReplay(grantee: IGrantable): Grant {
    return this.stateMachine.grantStartExecution(grantee).combine(this.stateMachine.grantRedriveExecution(grantee));
  }

  /** Makes an EventBridge rule that matches the start of each drain. */
  onDrainStarted(id: string, options?: OnEventOptions): Rule {
    return this.on(id, NOTICE_TYPES.started, options);
  }

  /** Makes an EventBridge rule that matches the end of each drain, whatever its outcome. */
  onDrainEnded(id: string, options?: OnEventOptions): Rule {
    return this.on(id, NOTICE_TYPES.ended, options);
  }

  /** Makes an EventBridge rule that matches each drain whose app could not say whether some jobs were done. */
  onUnknownItems(id: string, options?: OnEventOptions): Rule {
    return this.on(id, NOTICE_TYPES.unknownItems, options);
  }

  private on(id: string, type: string, { target, ...options }: OnEventOptions = {}): Rule {
    const rule = new Rule(this, id, { ...options, targets: target && [target] });
    rule.addEventPattern({ source: [EVENT_SOURCE], detailType: [type], detail: { hook: [this.hookName] } });
    return rule;
  }

  private createTable(removalPolicy: RemovalPolicy, encryptionKey?: IKey): Table {
    const table = new Table(this, 'Table', {
      partitionKey: { name: 'pk', type: AttributeType.STRING },
      sortKey: { name: 'sk', type: AttributeType.STRING },
      billingMode: BillingMode.PAY_PER_REQUEST,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
      timeToLiveAttribute: 'expiresAt',
      removalPolicy,
      // So that the table's grants include the key.
      encryptionKey,
    });
    table.addGlobalSecondaryIndex({
      indexName: STATUS_INDEX,
      partitionKey: { name: 'status', type: AttributeType.STRING },
      sortKey: { name: 'startedAt', type: AttributeType.NUMBER },
      // Only what seldom changes, so that most of a drain's writes leave the index alone.
      projectionType: ProjectionType.INCLUDE,
      nonKeyAttributes: ['instanceId', 'number', 'group', 'owner', 'mode', 'outcome', 'result', 'endedAt'],
    });
    return table;
  }

  private createStateMachine(steps: BundledFunction, shortestHookSeconds: number): StateMachine {
    const scope = new Construct(this, 'Workflow');
    const machine = new StateMachine(scope, 'StateMachine', {
      comment: 'Drains one instance. To replay: Redrive, or start a new execution with {"instanceId": "i-…"}.',
      definitionBody: DefinitionBody.fromChainable(defineWorkflow(scope, steps.function, shortestHookSeconds)),
      // No lifecycle action outlives 48 hours.
      timeout: Duration.hours(50),
    });
    acknowledge(
      machine,
      'SF1',
      "The execution history holds every event for 90 days, and the steps write the drain's log.",
    );
    acknowledge(
      machine,
      'SF2',
      'A drain is one execution with a correlation id; tracing would add cost and tell no more.',
    );
    acknowledgeWildcard(
      machine,
      `${steps.function.functionArn}:*`,
      'The versions of the one function that runs the steps.',
    );
    return machine;
  }
}
