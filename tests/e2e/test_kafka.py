"""The output `kafka`, against librdkafka's mock cluster. kcat reads back what arrived."""

import ctypes
import json
import socket
import ssl
import subprocess
import time
from contextlib import suppress

import pytest
from harness import PATIENCE, Firehose, wait_for
from operating import ask, named
from system_libraries import needs_system_libraries, plugin_without
from test_check import weir as run_weir

pytestmark = needs_system_libraries


class MockCluster:
    """Brokers on loopback, run by threads of this process."""

    BROKERS = 2

    def __init__(self):
        self.library = library = ctypes.CDLL("librdkafka.so.1")
        for maker in ("conf_new", "new", "mock_cluster_new"):
            getattr(library, f"rd_kafka_{maker}").restype = ctypes.c_void_p
        library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
        settings = ctypes.c_void_p(library.rd_kafka_conf_new())
        library.rd_kafka_conf_set_log_cb(settings, None)
        self.owner = ctypes.c_void_p(library.rd_kafka_new(0, settings, None, ctypes.c_size_t(0)))
        self.cluster = ctypes.c_void_p(library.rd_kafka_mock_cluster_new(self.owner, self.BROKERS))
        self.brokers = library.rd_kafka_mock_cluster_bootstraps(self.cluster).decode()
        assert all(each.startswith("127.0.0.1:") for each in self.brokers.split(","))
        assert library.rd_kafka_mock_topic_create(self.cluster, b"readings", 4, self.BROKERS) == 0

    def set(self, state):
        """`state` is "up" or "down"."""
        for broker in range(1, self.BROKERS + 1):
            change = getattr(self.library, f"rd_kafka_mock_broker_set_{state}")
            assert change(self.cluster, broker) == 0

    def refuse(self, *codes):
        """Answers the next requests to produce with these errors."""
        errors = (ctypes.c_int * len(codes))(*codes)
        push = self.library.rd_kafka_mock_push_request_errors_array
        push(self.cluster, ctypes.c_int16(0), ctypes.c_size_t(len(codes)), errors)

    def bar(self, topic, code):
        """Answers for the topic with this error, or with none if it is 0."""
        self.library.rd_kafka_mock_topic_set_error(self.cluster, topic.encode(), code)

    def read(self):
        command = ["kcat", "-C", "-b", self.brokers, "-t", "readings", "-o", "beginning", "-eqJ"]
        command += ["-F", "/dev/null", "-X", "fetch.wait.max.ms=10"]
        printed = subprocess.run(command, capture_output=True, timeout=PATIENCE, check=True)
        return [json.loads(line) for line in printed.stdout.splitlines()]

    def close(self):
        self.library.rd_kafka_mock_cluster_destroy(self.cluster)
        self.library.rd_kafka_destroy(self.owner)


@pytest.fixture
def cluster():
    made = MockCluster()
    yield made
    made.close()


def produced(**options):
    return f"""
sources:
  meters: {{topic: "in/{{site}}/{{meter}}", time: ts}}
pipelines:
  readings:
    from: meters
    to: [out/all, kafka: {json.dumps(options)}]
"""


def kafka_status(weir):
    return named(ask(weir, "status")["brokers"], "$kafka/readings")


def test_a_consumer_reads_everything_once_across_an_outage(make_weir, broker, client, cluster):
    properties = {"reconnect.backoff.max.ms": 200, "message.max.bytes": 10_000}
    weir = make_weir(produced(brokers=cluster.brokers, properties=properties), main=broker)
    began = int(time.time() - 3600) * 1000
    hose = Firehose(broker)

    def feed(numbers):
        hose.publish([(f"in/dairy/m{n % 7}", {"n": n, "ts": began + n}) for n in numbers])
        client.expect("out/all", numbers.stop)

    def wait_until_delivered():
        wait_for(lambda: kafka_status(weir)["queued"] == 0, "an empty queue")

    feed(range(200))
    wait_until_delivered()
    cluster.set("down")
    feed(range(200, 600))
    weir.wait_log(r"output \$kafka/readings: .*; its messages wait")
    cluster.set("up")
    client.publish("in/dairy/m0", {"ts": began, "filler": "x" * 20_000})
    feed(range(600, 700))
    client.expect("out/all", 701)
    wait_until_delivered()
    hose.close()
    weir.wait_log("refused.*too large")

    by_key = {}
    records = cluster.read()
    for record in records:
        number = json.loads(record["payload"])["n"]
        assert (record["tstype"], record["ts"]) == ("create", began + number)
        by_key.setdefault((record["key"], record["partition"]), []).append(number)
    assert sorted((key, numbers) for (key, _), numbers in by_key.items()) == [
        (f"dairy/m{meter}", list(range(meter, 700, 7))) for meter in range(7)
    ]
    assert len({tuple(record["headers"]) for record in records}) == 700


@pytest.mark.parametrize("code", [10, 87], ids=["too large", "invalid record"])
def test_a_refused_batch_is_retried_singly(make_weir, broker, client, cluster, code):
    weir = make_weir(produced(brokers="127.0.0.1:1"), main=broker)
    hose = Firehose(broker)
    hose.publish([("in/dairy/m0", {"n": n}) for n in range(40)])
    client.expect("out/all", 40)
    hose.close()
    weir.kill()
    cluster.refuse(code)
    weir.configure(produced(brokers=cluster.brokers))
    weir.start()
    wait_for(lambda: kafka_status(weir)["queued"] == 0, "an empty queue")
    assert [json.loads(record["payload"])["n"] for record in cluster.read()] == list(range(40))


@pytest.mark.parametrize("code", [3, 29], ids=["missing", "not permitted"])
def test_a_barred_topic_blocks_no_other(make_weir, broker, client, cluster, code):
    cluster.bar("barred", code)
    properties = {"topic.metadata.propagation.max.ms": 100}
    options = json.dumps({"brokers": cluster.brokers, "properties": properties})
    config = f"""
sources: {{meters: {{topic: "in/{{kind}}"}}}}
pipelines:
  readings: {{from: meters, to: {{kafka: {options}, topic: "{{kind}}"}}}}
"""
    weir = make_weir(config, main=broker)
    client.publish("in/barred", {"n": 1})
    client.publish("in/readings", {"n": 2})
    wait_for(lambda: kafka_status(weir)["delivered"] == 1, "the other topic")
    cluster.bar("barred", 0)
    wait_for(lambda: kafka_status(weir)["delivered"] == 2, "the mended topic")
    assert len(cluster.read()) == 1


def read_frame(stream):
    return stream.read(int.from_bytes(stream.read(4)))


def reply(connection, request, body):
    connection.sendall((4 + len(body)).to_bytes(4) + request[4:8] + body)


def begin_login(connection, stream):
    """Plays a broker as far as the login, and gives that."""
    # ApiVersions: only version 0 of SaslHandshake, whose login follows as a bare frame.
    reply(connection, read_frame(stream), b"\0\0\2" + b"\0\x11\0\0\0\0\0" + bytes(5))
    handshake = read_frame(stream)
    assert (handshake[:2], handshake[-5:]) == (b"\0\x11", b"PLAIN")
    reply(connection, handshake, b"\0\0" + b"\0\0\0\1" + b"\0\5PLAIN")
    return read_frame(stream)


def test_a_refused_login_reads_the_password_file_again(make_weir, broker, client, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("wrong\n")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        options = {"brokers": address, "tls": False, "username": "me", "password_file": str(secret)}
        weir = make_weir(produced(**options), main=broker)
        client.publish("in/dairy/m0", {})

        def refuse_login():
            """Such a broker refuses by hanging up. A producer that closes may be the first to."""
            with listener.accept()[0] as connection, connection.makefile("rb") as stream:
                connection.settimeout(PATIENCE)
                with suppress(AssertionError, OSError):
                    return begin_login(connection, stream)
            return None

        wait_for(lambda: refuse_login() == b"\0me\0wrong", "the old password")
        secret.write_text("right\n")
        wait_for(lambda: refuse_login() == b"\0me\0right", "the new password")
        weir.kill()


def test_the_password_goes_only_over_verified_tls(make_weir, broker, client, certificates):
    """The mock cluster has neither TLS nor SASL, so this plays a broker as far as the login."""
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificates.server.cert, certificates.server.key)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        options = {
            "brokers": f"localhost:{listener.getsockname()[1]}",
            "username": "weir",
            "password": "hunter2",
            "properties": {"broker.address.family": "v4"},
        }
        weir = make_weir(produced(**options), main=broker)
        client.publish("in/dairy/m0", {})

        def accept():
            connection = listener.accept()[0]
            connection.settimeout(PATIENCE)
            try:
                return tls.wrap_socket(connection, server_side=True)
            except OSError:
                return None

        assert accept() is None
        weir.kill()
        weir.configure(produced(ca_file=certificates.authority, **options))
        weir.start()
        with wait_for(accept, "a handshake") as connection, connection.makefile("rb") as stream:
            assert begin_login(connection, stream) == b"\0weir\0hunter2"
        weir.kill()
    assert "hunter2" not in weir.all_logs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"topic": "a/b"}, "only letters"),
        ({"username": "me"}, "either `password` or"),
        ({"properties": {"enable.idempotence": False}}, "sets the property"),
        ({"properties": {"lingre.ms": 1}}, "lingre.ms"),
    ],
)
def test_wrong_options_are_named(tmp_path, options, message):
    (tmp_path / "weir.yaml").write_text(produced(brokers="127.0.0.1:1", **options))
    checked = run_weir("check", "-c", tmp_path / "weir.yaml")
    assert checked.returncode == 2
    assert message in checked.stderr


def test_without_librdkafka_check_says_what_to_install(tmp_path):
    (tmp_path / "kafka.so").write_bytes(plugin_without("librdkafka.so.1", "kafka.so"))
    (tmp_path / "weir.yaml").write_text("plugins: kafka.so" + produced(brokers="127.0.0.1:1"))
    checked = run_weir("check", "-c", tmp_path / "weir.yaml")
    assert checked.returncode == 0
    assert "apt install librdkafka1" in checked.stderr
