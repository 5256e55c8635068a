import { answer } from '../../lambdas/aws/custom-resource';
import { withVirtualClock } from '../../rehearsal/clock';

test('the answer to CloudFormation is sent again after the network has failed', () =>
  withVirtualClock(async () => {
    // This is how Node's fetch reports a connection that was refused or reset.
    const send = jest.fn().mockRejectedValueOnce(new TypeError('fetch failed')).mockResolvedValue({ ok: true });
    await answer(send, { ResponseURL: 'http://127.0.0.1:9' } as any, 'id');
    expect(send).toHaveBeenCalledTimes(2);
  }));
