"""A token webhook that stands in for EKS and STS. It fetches nothing: botocore works the signature out again."""
import base64
import json
import re
import sys
from datetime import datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

SETUP = json.loads(sys.argv[1])
REGION, KEYS = SETUP["region"], SETUP["credentials"]
HOST = f"sts.{REGION}.amazonaws.com"
LIFE = timedelta(minutes=15)


def is_valid(token):
    encoded = re.fullmatch(r"k8s-aws-v1\.([\w-]+)", token)
    if not encoded:
        return False
    url = urlsplit(base64.urlsafe_b64decode(encoded[1] + "==").decode())
    query = dict(parse_qsl(url.query))
    signature = query.pop("X-Amz-Signature")
    date = query["X-Amz-Date"]
    expected = {
        "Action": "GetCallerIdentity",
        "Version": "2011-06-15",
        "X-Amz-Algorithm": "AWS4-HMAC-SHA256",
        "X-Amz-Credential": f"{KEYS['accessKeyId']}/{date[:8]}/{REGION}/sts/aws4_request",
        "X-Amz-Date": date,
        "X-Amz-Expires": query["X-Amz-Expires"],
        "X-Amz-Security-Token": KEYS["sessionToken"],
        "X-Amz-SignedHeaders": "host;x-k8s-aws-id",
    }
    request = AWSRequest("GET", f"https://{HOST}/", headers={"x-k8s-aws-id": SETUP["cluster"]}, params=expected)
    request.context["timestamp"] = date
    signer = SigV4QueryAuth(Credentials(KEYS["accessKeyId"], KEYS["secretAccessKey"]), "sts", REGION)
    return (
        url[:3] == ("https", HOST, "/")
        and query == expected
        and 0 <= int(query["X-Amz-Expires"]) <= LIFE.total_seconds()
        and abs(datetime.now(timezone.utc) - datetime.strptime(date, "%Y%m%dT%H%M%S%z")) <= LIFE
        and signature == signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
    )


class Reviews(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        valid = is_valid(review["spec"]["token"])
        review["status"] = {"authenticated": valid, "user": SETUP["user"] if valid else {}}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(review).encode())


ThreadingHTTPServer(("127.0.0.1", SETUP["port"]), Reviews).serve_forever()
