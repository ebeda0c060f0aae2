"""An S3-compatible server on loopback."""

import subprocess
import sys

import httpx

from tests.support.processes import free_port, running, wait_until_answering

BUCKET = "quartet"


def s3_server():
    """Yields the variables that lead to it."""
    url = f"http://127.0.0.1:{(port := free_port())}"
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port]
    with running(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        wait_until_answering(server, url)
        httpx.put(f"{url}/{BUCKET}", timeout=120).raise_for_status()
        yield {
            "AWS_ENDPOINT_URL": url,
            "AWS_ENDPOINT_URL_S3": url,
            "AWS_ACCESS_KEY_ID": "made-up",
            "AWS_SECRET_ACCESS_KEY": "made-up",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
