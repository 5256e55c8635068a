"""Runs a Lambda handler's file as it is. Its AWS calls and its sleeps are lines to the benchmark, which answers them."""
import json, runpy, sys, time, types

requests, answers = open(sys.argv[1], 'w'), open(sys.argv[2])


def ask(**request):
    print(json.dumps(request), file=requests, flush=True)
    return json.loads(answers.readline())


class Client:
    def __init__(self, service):
        self.service = service

    def __getattr__(self, action):
        return lambda **input: ask(service=self.service, action=action, input=input)


sys.modules['boto3'] = types.SimpleNamespace(client=Client)
time.sleep = lambda seconds: ask(sleep=seconds)
runpy.run_path(sys.argv[3])['lambda_handler'](json.loads(sys.argv[4]), None)
ask(done=True)
