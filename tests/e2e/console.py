"""`weir console`, and requests to it."""

import http.client
import json
import re

from harness import PATIENCE, Process, program


class Console(Process):
    def __init__(self, weir, *options, env=None):
        super().__init__()
        words = ["console", "--state-dir", weir.state, "--listen", "127.0.0.1:0", *options]
        self.spawn([program(), *words], env)
        self.wait_log("token=")
        self.link, port, self.token = re.search(
            r"(http://.*:(\d+)/\?token=(.*))", self.log
        ).groups()
        self.port = int(port)

    @property
    def look_token(self):
        return self.api("session")["look_token"]

    @property
    def look_link(self):
        return self.link.replace(self.token, self.look_token)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        print("--- Console ---", self.all_logs, sep="\n")
        assert "Sanitizer" not in self.all_logs
        assert "runtime error" not in self.all_logs

    def request(self, path, body=None, method=None, **headers):
        """With the token, unless `Authorization` is given. The response gets a `text`."""
        usual = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        headers = usual | {name.replace("_", "-"): value for name, value in headers.items()}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            payload = None if body is None else json.dumps(body)
            connection.request(method or ("POST" if payload else "GET"), path, payload, headers)
            response = connection.getresponse()
            response.text = response.read().decode()
            return response
        finally:
            connection.close()

    def api(self, name, body=None):
        response = self.request(f"/api/{name}", body)
        assert response.status == 200, response.text
        return json.loads(response.text)
