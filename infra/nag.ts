import { Stack, Validations } from 'aws-cdk-lib';
import type { IConstruct } from 'constructs';

/** An exception to one cdk-nag rule on one construct. */
export function acknowledge(construct: IConstruct, rule: string, reason: string) {
  Validations.of(construct).acknowledge({ id: `AwsSolutions-${rule}`, reason });
}

/** An exception for one resource with a wildcard, so that any other is still reported. */
export function acknowledgeWildcard(construct: IConstruct, resource: string, reason: string) {
  acknowledge(construct, `IAM5[Resource::${spell(Stack.of(construct).resolve(resource) as Reference)}]`, reason);
}

type Reference = string | { Ref?: string; 'Fn::GetAtt'?: string[]; 'Fn::Join'?: [string, Reference[]] };

/** As cdk-nag spells a CloudFormation reference in the id of a finding. */
function spell(reference: Reference): string {
  if (typeof reference === 'string') return reference;
  const { Ref, 'Fn::GetAtt': attribute, 'Fn::Join': join } = reference;
  return join ? join[1].map(spell).join(join[0]) : `<${Ref ?? attribute?.join('.')}>`;
}
