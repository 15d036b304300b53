"""A client for the throwaway API server of tools/with-apiserver."""
import http.client
import json
import os
import re
import ssl
import sys
from pathlib import Path
from typing import Any

Json = dict[str, Any]
KUBECONFIG = Path(os.environ.get("KUBECONFIG", os.devnull)).read_text()


class Refused(RuntimeError):
    def __init__(self, request: str, reason: str) -> None:
        super().__init__(f"{request}: {reason}")
        self.reason = reason


def setting(name: str) -> str:
    found = re.search(f'{name}: "(.*?)"', KUBECONFIG)
    return found[1] if found else sys.exit("error: run this through tools/with-apiserver")


def path_of(item: Json) -> str:
    """Where objects of its kind and namespace are created."""
    version, namespace = item["apiVersion"], item["metadata"].get("namespace")
    plural = re.sub("sss$", "sses", re.sub("ys$", "ies", item["kind"].lower() + "s"))
    root = f"/apis/{version}" if "/" in version else "/api/v1"
    return f"{root}/namespaces/{namespace}/{plural}" if namespace else f"{root}/{plural}"


class Server:
    def __init__(self) -> None:
        context = ssl.create_default_context(cafile=setting("certificate-authority"))
        self.connection = http.client.HTTPSConnection(setting("server").removeprefix("https://"), context=context)

    def send(self, method: str, path: str, body: Json | None = None, user: str = "", groups: tuple[str, ...] = ()) -> Json:
        data = json.dumps(body).encode() if body else b""
        headers = [("Authorization", f"Bearer {setting('token')}"), ("Content-Type", "application/json"),
                   ("Content-Length", str(len(data))), *([("Impersonate-User", user)] if user else []),
                   *(("Impersonate-Group", group) for group in groups)]
        self.connection.putrequest(method, path)
        for header in headers:
            self.connection.putheader(*header)
        self.connection.endheaders(data)
        response = self.connection.getresponse()
        answer: Json = json.load(response)
        if response.status >= 300:
            raise Refused(f"{method} {path}", answer.get("message", ""))
        return answer

    def create(self, item: Json) -> None:
        self.send("POST", path_of(item), item)
