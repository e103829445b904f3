"""Stand-ins for the services of examples/contacts.yaml, which take and refuse what those do."""

import json
import re

from harness import ROOT

SECRETS = {
    "NTFY_TOPIC": "s3cret-topic",
    "SLACK_TOKEN": "xoxb-s3cret",
    "SLACK_CHANNEL": "C0123",
    "TELEGRAM_TOKEN": "12:s3cret",
    "TELEGRAM_CHAT": "-100123",
    "PAGERDUTY_KEY": "s3cret".ljust(32, "0"),
    "SITE": "store-17",
}


def recipe(name, port, values):
    """The example with no waits, these values for its variables, and every host on loopback."""
    text = (ROOT / "examples" / name).read_text().split("\ntests:")[0]
    text = re.sub(r"\$\{(\w+):-([^}]*)\}", lambda found: values.get(found[1], found[2]), text)
    text = text.replace("{wait: 30s, every: 5m}", "{wait: 10ms, every: 10ms}")
    return text.replace("https://", f"http://127.0.0.1:{port}/")


class Services:
    """`told` has, for each service, what its users would see."""

    def __init__(self):
        self.told = {name: [] for name in ("ntfy", "slack", "telegram", "teams", "pagerduty")}

    def answer(self, request):
        _, host, path = (request.line.split()[1] + "/").split("/", 2)
        (name,) = (each for each in self.told if each in host)
        assert request.headers["Content-Type"].startswith("application/json")
        status, body = getattr(self, name)(path.rstrip("/"), request, json.loads(request.body))
        return status, {}, json.dumps(body)

    def ntfy(self, path, _request, body):
        if path or body["topic"] != SECRETS["NTFY_TOPIC"] or body["priority"] not in range(1, 6):
            return 400, {"error": "invalid request"}
        self.told["ntfy"].append((body["priority"], body["message"]))
        return 200, {"event": "message"}

    def slack(self, path, request, body):
        assert path == "api/chat.postMessage"
        if request.headers["Authorization"] != f"Bearer {SECRETS['SLACK_TOKEN']}":
            return 200, {"ok": False, "error": "invalid_auth"}
        if body["channel"] != SECRETS["SLACK_CHANNEL"]:
            return 200, {"ok": False, "error": "channel_not_found"}
        self.told["slack"].append(body["text"])
        return 200, {"ok": True}

    def telegram(self, path, _request, body):
        if path != f"bot{SECRETS['TELEGRAM_TOKEN']}/sendMessage":
            return 401, {"ok": False, "error_code": 401, "description": "Unauthorized"}
        if body["chat_id"] != SECRETS["TELEGRAM_CHAT"] or not 1 <= len(body["text"]) <= 4096:
            return 400, {"ok": False, "error_code": 400, "description": "Bad Request"}
        assert "parse_mode" not in body
        self.told["telegram"].append(body["text"])
        return 200, {"ok": True, "result": {"message_id": 1}}

    def teams(self, _path, _request, body):
        (attachment,) = body["attachments"]
        assert body["type"] == "message"
        assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
        assert attachment["content"]["type"] == "AdaptiveCard"
        self.told["teams"].append(attachment["content"]["body"][0]["inlines"][0]["text"])
        return 202, {}

    def pagerduty(self, path, _request, body):
        payload = body["payload"]
        if not (
            path == "v2/enqueue"
            and body["routing_key"] == SECRETS["PAGERDUTY_KEY"]
            and len(body["dedup_key"]) <= 255
            and 1 <= len(payload["summary"]) <= 1024
            and payload["source"]
            and payload["severity"] in ("critical", "error", "warning", "info")
        ):
            return 400, {"status": "invalid event"}
        told, incident = self.told["pagerduty"], body["dedup_key"]
        if body["event_action"] == "trigger" or ("trigger", incident) in told:
            told.append((body["event_action"], incident))
        return 202, {"status": "success"}
