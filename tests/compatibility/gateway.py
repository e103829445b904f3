"""Runs a release's folder on the present program, and notes what a user would see. `pin.py` and
the tests both look through this, so what it notes may gain members but never change them."""

import base64
import shutil
import subprocess
from contextlib import ExitStack, chdir, contextmanager
from pathlib import Path

from harness import PATIENCE, Broker, Client, Daemon, build_folder, program, reserve_port, wait_for
from operating import ask, lines_of, named, run

RELEASES = Path(__file__).resolve().parent / "releases"
PAIRS = RELEASES.with_name("pairs")
# Weir loads every format of models once there is a model.
SHIPPED_PLUGINS = ["cold_chain", "histogram", "onnx", "vibration"]
TOPICS = ["mark", "health", "out/#", "backlog/#", "fans/#", "homeassistant/#"]
LEDGERS = ["first.log", "second.log"]
LOGGED = """SELECT event, alert, key, contact, old, new, "by", why FROM alarm_log
    WHERE event IN ('notified', 'limit_changed', 'shelve_planned', 'shelve_cancelled')"""
# A saved configuration names its plugins by absolute paths. This one is good on every machine.
HERE = Path("/proc/self/cwd")


def replay(example):
    command = [program(), "replay", "-c", example, example.with_suffix(".in.jsonl")]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr
    return lines_of(done.stdout)


def timeless(value):
    """Without the times on the gateway's clock."""
    if isinstance(value, dict):
        return {name: timeless(value[name]) for name in value if name not in ("at", "until")}
    return [timeless(each) for each in value] if isinstance(value, list) else value


class Gateway:
    """The daemon with the broker `main`, and a broker `cloud` that is down until `open_queues`."""

    def __init__(self, weir, client):
        self.weir, self.client = weir, client
        self.text = (HERE / "scenario.yaml").read_text()
        self.weir.configure(self.text)

    def play(self, actions):
        """Returns once the daemon has published what follows from them."""
        for action in actions:
            if "command" in action:
                self.settle()
                run(self.weir, *action["command"])
            else:
                self.publish(action)
        self.settle()

    def publish(self, message):
        binary = message.get("payload_base64")
        payload = base64.b64decode(binary) if binary else message["payload"]
        self.client.publish(message["topic"], payload, message.get("retain", False))

    def settle(self):
        count = len(self.client.distinct("mark"))
        self.client.publish("in/mark", count)
        self.client.expect("mark", count + 1)

    def queued(self, name=None):
        brokers = ask(self.weir, "status")["brokers"]
        return sum(each["queued"] for each in ([named(brokers, name)] if name else brokers))

    def open_queues(self):
        for ledger in LEDGERS:
            (HERE / f"{ledger}.down").unlink()
        self.weir.brokers["cloud"]["url"] = self.weir.brokers["main"]["url"]
        self.weir.configure(self.text)
        ask(self.weir, "reload")
        wait_for(lambda: self.queued() == 0, "the queues to empty")
        self.settle()

    def heard(self, prefix):
        topics = sorted(topic for topic in list(self.client.by_topic) if topic.startswith(prefix))
        return {topic: self.client.distinct(topic) for topic in topics}

    def published(self):
        return {topic: [each.json for each in all] for topic, all in self.heard("out/").items()}

    def seen(self):
        """All that has come of the state, as lists by name."""
        seen = self.published()
        for topic, all in self.heard("backlog/").items():
            seen[topic] = [{"id": each.weir_id, "payload": each.json} for each in all]
        for ledger in LEDGERS:
            seen[ledger] = (HERE / ledger).read_text().splitlines()
        seen["positions"] = [[topic, all[-1].json] for topic, all in self.heard("fans/").items()]
        entities = self.heard("homeassistant/")
        seen["withdrawn"] = [topic for topic, all in entities.items() if not all[-1].payload]
        seen["alerts"] = timeless(ask(self.weir, "alerts")["alerts"])
        seen["alert history"] = timeless(ask(self.weir, "alerts", "--history")["history"])
        seen["history"] = ask(self.weir, "query", "SELECT * FROM hourly ORDER BY _time")
        seen["alarm log"] = ask(self.weir, "query", LOGGED)
        policies = ask(self.weir, "notify")["policies"]
        seen["waiting"] = timeless([row for policy in policies for row in policy["waiting"]])
        recorded = lines_of(run(self.weir, "record", "--since", "2020-01-01T00:00Z").stdout)
        seen["recorded"] = [each["payload"] for each in recorded if "/flow/" in each["topic"]]
        return seen


@contextmanager
def gateway(files, plugins, scratch):
    """Not yet started, in a copy of the folder `files`, which is the working one meanwhile."""
    with ExitStack() as stack:
        broker = Broker(scratch / "broker")
        stack.callback(broker.close)
        broker.start()
        client = Client(broker, "test", TOPICS)
        stack.callback(client.close)
        nowhere = stack.enter_context(reserve_port())
        brokers = {
            "main": {"url": broker.url, "command_topic": "weir/commands"},
            "cloud": {"url": f"mqtt://127.0.0.1:{nowhere.getsockname()[1]}"},
        }
        weir = Daemon(scratch / "weir", brokers, "")
        stack.callback(lambda: print("--- Weir ---", weir.all_logs, sep="\n"))
        stack.callback(weir.kill)

        shutil.copytree(files, weir.file.parent, dirs_exist_ok=True)
        stack.enter_context(chdir(weir.file.parent))
        weir.file = HERE / weir.file.name
        (HERE / "plugins").mkdir(0o755)
        shipped = (build_folder() / f"plugins/{name}.so" for name in SHIPPED_PLUGINS)
        for plugin in [*plugins, *shipped]:
            shutil.copy(plugin, HERE / "plugins")
        for ledger in LEDGERS:
            (HERE / f"{ledger}.down").touch()
        yield Gateway(weir, client)
