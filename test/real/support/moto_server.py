"""moto on loopback, with a Lambda function run by the local Node instead of by Docker.

Usage: moto_server.py PORT NODE
"""

import io
import json
import os
import subprocess
import sys
import tempfile
import zipfile

from moto import settings
from moto.awslambda.models import LambdaFunction
from moto.server import main

port, node = sys.argv[1:]

CALL_HANDLER = """
const [handler, timeoutSeconds] = process.argv.slice(1);
const [file, name] = handler.split('.');
const endsAt = Date.now() + timeoutSeconds * 1000;
const context = { awsRequestId: crypto.randomUUID(), getRemainingTimeInMillis: () => endsAt - Date.now() };
require(`./${file}`)[name](JSON.parse(fs.readFileSync(0, 'utf8')), context);
"""


def invoke_with_node(function, event=None):
    """Runs the code that was uploaded, in the environment that was deployed. Its result is not passed on."""
    with tempfile.TemporaryDirectory() as folder:
        zipfile.ZipFile(io.BytesIO(function.code_bytes)).extractall(folder)
        ended = subprocess.run(
            [node, "-e", CALL_HANDLER, function.handler, str(function.timeout)],
            input=json.dumps(event),
            text=True,
            cwd=folder,
            env={**os.environ, **function.environment_vars},
        )
    return "null", ended.returncode != 0, ""


LambdaFunction._invoke_lambda = invoke_with_node
# These two make up the ResponseURL of a custom resource.
settings.moto_server_host = lambda: "http://127.0.0.1"
os.environ["MOTO_PORT"] = port

main(["-H", "127.0.0.1", "-p", port])
