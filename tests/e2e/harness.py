"""A real Mosquitto, the real daemon and MQTT clients, on loopback. conftest.py hands them out."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import textwrap
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import paho.mqtt.client as mqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

ROOT = Path(__file__).resolve().parents[2]
PATIENCE = 60  # Seconds. Only a failing test waits this long.
# Messages a second, for tests under load. A sanitizer makes the daemon many times slower.
RATE = 200 if os.environ.get("WEIR_SANITIZER") else 2000


def program():
    if "WEIR" not in os.environ:
        raise RuntimeError("set WEIR to the path of the program, or run ./dev test")
    return str(Path(os.environ["WEIR"]).resolve())


def build_folder():
    """`./dev build` copies the program out of it."""
    folder = Path(program()).parent
    return folder if (folder / "plugins").exists() else folder / "release"


def wait_for(condition, what, patience=PATIENCE):
    """Gives the condition's first true value."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.005)
    return value


def reserve_port():
    """A bound socket that never listens. While it is open, nothing else is given its port."""
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    return reservation


class Process:
    """A program that can be started again and again. `log` is its present run's output."""

    def __init__(self):
        self.process = None
        self.runs = []

    def spawn(self, command, env=None):
        assert not self.alive
        self.process = subprocess.Popen(
            command,
            env=os.environ | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        self.runs.append([])
        self.reader = threading.Thread(
            target=self.collect, args=(self.process.stdout, self.runs[-1]), daemon=True
        )
        self.reader.start()

    @staticmethod
    def collect(stream, lines):
        with stream:
            for line in stream:
                lines.append(line)

    @property
    def alive(self):
        return self.process is not None and self.process.poll() is None

    @property
    def log(self):
        return "".join(self.runs[-1])

    @property
    def all_logs(self):
        return "\n".join("".join(run) for run in self.runs)

    def wait_log(self, pattern, count=1):
        def said():
            ended = not self.reader.is_alive()
            found = re.findall(pattern, self.log)
            assert len(found) >= count or not ended, f"it ended without saying {pattern!r}"
            return len(found) >= count

        wait_for(said, f"{pattern!r} in the log")

    def wait(self):
        code = self.process.wait(PATIENCE)
        self.reader.join()
        return code

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        assert self.wait() == 0

    def kill(self):
        if self.alive:
            self.process.kill()
            self.wait()


class Broker(Process):
    """Mosquitto with the project's own settings. `port` is open to all; `front_port` exists if
    `front` gives its settings, such as TLS or passwords."""

    def __init__(self, folder, front=None):
        super().__init__()
        folder.mkdir()
        self.reservations = [reserve_port(), reserve_port()]
        self.port, self.front_port = (each.getsockname()[1] for each in self.reservations)
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.saved_sessions = folder / "mosquitto.db"
        lines = [
            f"per_listener_settings {'true' if front else 'false'}",
            "user root",  # Stay whichever user we are.
            (ROOT / "config/mosquitto.conf").read_text(),
            f"persistence_location {folder}/",
            f"listener {self.port} 127.0.0.1",
            "allow_anonymous true",
        ]
        if front:
            lines += [f"listener {self.front_port} 127.0.0.1", *front]
        self.settings = folder / "mosquitto.conf"
        self.settings.write_text("\n".join(lines) + "\n")

    def start(self):
        mosquitto = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        self.spawn([mosquitto, "-c", self.settings])
        self.wait_log(r"mosquitto version \S+ running")

    def stop(self, number=signal.SIGTERM):
        """Mosquitto forgets a signal that comes just after it has said that it is running."""

        def has_ended():
            self.process.send_signal(number)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(2)
            return not self.alive

        wait_for(has_ended, "Mosquitto to stop")
        assert self.wait() == 0

    def close(self):
        self.kill()
        for reservation in self.reservations:
            reservation.close()


class Daemon(Process):
    """`weir run`. Its brokers must be given, so it never tries the default one."""

    def __init__(self, folder, brokers, text):
        super().__init__()
        folder.mkdir()
        self.brokers = brokers
        self.file = folder / "weir.yaml"
        self.state = folder / "state"
        self.configure(text)

    def configure(self, text):
        assert self.brokers and all("url" in broker for broker in self.brokers.values())
        self.file.write_text(f"brokers: {json.dumps(self.brokers)}\n{textwrap.dedent(text)}")

    def start(self, ready=True, env=None):
        self.spawn([program(), "run", "-c", self.file, "--state-dir", self.state], env)
        if ready:
            self.wait_ready()

    def wait_ready(self):
        self.wait_log(r"\bready\b")

    def restart(self, how):
        """`how` is "stop" or "kill"."""
        getattr(self, how)()
        self.start()

    def heap_kib(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"RssAnon:\s*(\d+)", status)[1])

    def state_files(self):
        return {path: path.read_bytes() for path in self.state.rglob("*") if path.is_file()}


@dataclass(frozen=True)
class Message:
    topic: str
    payload: bytes
    retain: bool
    weir_id: str | None

    @property
    def json(self):
        return json.loads(self.payload)


class Client:
    """Plays the sensors, and keeps whatever arrives on its filters. Its session outlasts a restart
    of the broker."""

    def __init__(self, broker, name, filters):
        self.by_topic = {}
        self.subscribed = False
        self.mqtt = mqtt.Client(name, protocol=mqtt.MQTTv5)
        self.mqtt.on_message = self.on_message
        self.mqtt.on_subscribe = lambda *_: setattr(self, "subscribed", True)
        self.mqtt.on_connect = lambda _client, _data, flags, *_: self.on_connect(flags, filters)
        self.mqtt.reconnect_delay_set(0.05, 0.05)
        session = Properties(PacketTypes.CONNECT)
        session.SessionExpiryInterval = 3600
        self.mqtt.connect("127.0.0.1", broker.port, clean_start=False, properties=session)
        self.mqtt.loop_start()
        wait_for(lambda: self.subscribed, "a subscription")

    def on_connect(self, flags, filters):
        self.mqtt.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if not flags["session present"]:
            self.mqtt.subscribe([(each, mqtt.SubscribeOptions(qos=1)) for each in filters])

    def on_message(self, _client, _data, message):
        weir_id = dict(getattr(message.properties, "UserProperty", [])).get("weir-id")
        kept = Message(message.topic, message.payload, bool(message.retain), weir_id)
        self.by_topic.setdefault(message.topic, []).append(kept)

    def publish(self, topic, payload, retain=False):
        """Returns once the broker has it. Anything but text or bytes goes as JSON."""
        body = payload if isinstance(payload, str | bytes) else json.dumps(payload)
        wait_for(self.mqtt.is_connected, "the broker")
        sent = self.mqtt.publish(topic, body, qos=1, retain=retain)
        wait_for(lambda: sent._published, "an acknowledgement")

    def received(self, topic):
        """With the repeats that at-least-once delivery allows."""
        return list(self.by_topic.get(topic, []))

    def distinct(self, topic):
        """One message for each `weir-id`, which must always have meant the same bytes."""
        first = {}
        for index, message in enumerate(self.received(topic)):
            assert first.setdefault(message.weir_id or index, message).payload == message.payload
        return list(first.values())

    def expect(self, topic, count=1):
        """Waits for that many distinct messages, and gives all that there are as JSON."""
        wait_for(lambda: len(self.distinct(topic)) >= count, f"{count} on {topic}")
        return [message.json for message in self.distinct(topic)]

    def close(self):
        self.mqtt.disconnect()
        self.mqtt.loop_stop()


class Firehose:
    """Publishes at QoS 1 for next to no CPU, by writing MQTT 3.1.1 packets in batches."""

    def __init__(self, broker):
        self.socket = socket.create_connection(("127.0.0.1", broker.port), PATIENCE)
        self.answers = self.socket.makefile("rb")
        self.socket.sendall(b"\x10\x0c\x00\x04MQTT\x04\x02\x00\x00\x00\x00")
        assert self.answers.read(4) == b"\x20\x02\x00\x00"

    def publish(self, messages):
        """Takes short (topic, JSON value) pairs, and returns once the broker has them."""
        packets = []
        for packet_id, (topic, value) in enumerate(messages, start=1):
            body = len(topic.encode()).to_bytes(2) + topic.encode() + packet_id.to_bytes(2)
            body += json.dumps(value).encode()
            assert len(body) < 128
            packets.append(bytes([0x32, len(body)]) + body)
        self.socket.sendall(b"".join(packets))
        assert len(self.answers.read(4 * len(packets))) == 4 * len(packets)

    def close(self):
        self.answers.close()
        self.socket.close()
