import { inCloud, machine, refused, seconds } from './support';

function scene(cloud, ec2) {
  const [owner, heir, far] = ['a', 'a', 'b'].map((zone) =>
    cloud.addInstance({ machine: machine(), zone: `us-east-1${zone}` }),
  );
  const volume = cloud.ebs.addVolume({ attachedTo: owner, tags: { role: 'db' }, content: ['first'] });
  volume.mountedBy.add(owner);
  const attach = ({ id }, VolumeId = volume.id) => ec2.attachVolume({ VolumeId, InstanceId: id, Device: '/dev/sdf' });
  const read = async () => (await ec2.describeVolumes({ Filters: [{ Name: 'tag:role', Values: ['db'] }] })).Volumes[0];
  return { owner, heir, far, volume, VolumeId: volume.id, attach, read };
}

test(
  'a mounted volume stays busy, and moves only once it is unmounted',
  inCloud(async ({ cloud, ec2 }) => {
    const { owner, heir, far, volume, VolumeId, attach, read } = scene(cloud, ec2);
    await refused(attach(far), 'InvalidVolume.ZoneMismatch');
    await refused(attach(owner, cloud.ebs.addVolume().id), 'InvalidParameterValue', /already in use/);
    await refused(ec2.detachVolume({ VolumeId, InstanceId: heir.id }), 'InvalidAttachment.NotFound');
    await ec2.detachVolume({ VolumeId });
    await seconds(60);
    expect(await read()).toMatchObject({ State: 'in-use', Attachments: [{ State: 'busy', InstanceId: owner.id }] });
    await refused(attach(heir), 'VolumeInUse');
    volume.mountedBy.delete(owner);
    await seconds(2);
    expect(await attach(heir)).toMatchObject({ State: 'attaching' });
    await seconds(3);
    expect((await read()).Attachments).toMatchObject([{ State: 'attached', InstanceId: heir.id }]);
    cloud.faults.call = () => ({ staleMs: 30_000 });
    expect((await read()).Attachments).toMatchObject([{ InstanceId: owner.id }]);
  }),
);

test.each([true, false])('a forced detach (%s) or a termination frees a mounted volume', (Force) =>
  inCloud(async ({ cloud, ec2 }) => {
    const { owner, volume, VolumeId, read } = scene(cloud, ec2);
    await (Force ? ec2.detachVolume({ VolumeId, Force }) : ec2.terminateInstances({ InstanceIds: [owner.id] }));
    await seconds(6);
    expect([(await read()).State, 'forcedAt' in volume.attachments[0]]).toEqual(['available', Force]);
  })(),
);

test(
  'a restore holds what was written when the snapshot was asked for, and is made once per token',
  inCloud(async ({ cloud, ec2 }) => {
    const { far, volume, VolumeId, attach } = scene(cloud, ec2);
    const { SnapshotId } = await ec2.createSnapshot({ VolumeId });
    volume.content.push('late');
    const TagSpecifications = [{ ResourceType: 'volume' as const, Tags: [{ Key: 'copy', Value: '1' }] }];
    const restore = (AvailabilityZone = far.zone) =>
      ec2.createVolume({ SnapshotId, AvailabilityZone, ClientToken: 'once', TagSpecifications });
    await refused(restore(), 'IncorrectState');
    await seconds(61);
    expect((await ec2.describeSnapshots({ SnapshotIds: [SnapshotId!] })).Snapshots).toMatchObject([
      { State: 'completed' },
    ]);
    const made = await restore();
    expect(cloud.calls.at(-1)!.access).toMatchObject([
      { action: 'ec2:CreateVolume', context: { 'aws:RequestTag/copy': '1' } },
      { action: 'ec2:CreateTags', context: { 'ec2:CreateAction': 'CreateVolume' } },
      { resource: `arn:aws:ec2:us-east-1::snapshot/${SnapshotId}` },
    ]);
    expect(await restore()).toMatchObject({ VolumeId: made.VolumeId, State: 'creating' });
    await refused(restore('us-east-1c'), 'IdempotentParameterMismatch');
    await refused(attach(far, made.VolumeId), 'IncorrectState');
    await seconds(5);
    await attach(far, made.VolumeId);
    const copy = cloud.ebs.volumes.get(made.VolumeId!)!;
    expect([copy.content, copy.lineage.id]).toEqual([['first'], VolumeId]);
  }),
);

test(
  'a tag that is named with another value is not deleted',
  inCloud(async ({ cloud, ec2 }) => {
    const { volume } = scene(cloud, ec2);
    await ec2.createTags({ Resources: [volume.id], Tags: [{ Key: 'owner', Value: 'a' }] });
    await ec2.deleteTags({ Resources: [volume.id], Tags: [{ Key: 'owner', Value: 'b' }, { Key: 'role' }] });
    expect(volume.tags).toEqual({ owner: 'a' });
    expect(cloud.calls.at(-1)!.access[0].context).toMatchObject({
      'ec2:ResourceTag/role': 'db',
      'aws:TagKeys': ['owner', 'role'],
    });
  }),
);
