"""Outputs that refuse, hang up or stall drop no alarm, and hold up no other."""

import re
import socket
import ssl
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
from harness import PATIENCE, wait_for
from operating import ask, named
from system_libraries import needs_system_libraries


class ScriptedBroker:
    """Speaks enough MQTT 5 to be published to. `answer(topic)` gives a PUBACK's reason code, or
    its negative for a DISCONNECT, or None to hang up without a word. It grants every filter and
    shows nothing, unless it `bars_filters` by hanging up."""

    def __init__(self):
        self.answer = lambda _: 0
        self.tried, self.taken = [], []
        self.bars_filters = False
        self.filter_requests = 0
        self.on_this_connection = 0  # Messages.
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.settings = {"url": f"mqtt://127.0.0.1:{self.listener.getsockname()[1]}", "version": 5}
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while True:
                connection = self.listener.accept()[0]
                threading.Thread(target=self.serve, args=(connection,), daemon=True).start()

    def serve(self, connection):
        with suppress(OSError, IndexError), connection, connection.makefile("rb") as stream:
            while True:
                kind, body = self.read_packet(stream)
                if kind == 1:
                    self.on_this_connection = 0
                    connection.sendall(b"\x20\x03\0\0\0")
                elif kind == 12:
                    connection.sendall(b"\xd0\0")
                elif kind in (8, 10):
                    self.filter_requests += 1
                    if self.bars_filters:
                        return
                    connection.sendall(bytes([(kind + 1) << 4, 4]) + body[:2] + b"\0\0")
                elif kind == 3 and not self.take(connection, body):
                    connection.shutdown(socket.SHUT_WR)
                    stream.read()

    @staticmethod
    def read_packet(stream):
        kind, length, shift = stream.read(1)[0] >> 4, 0, 0
        while (byte := stream.read(1)[0]) >= 128:
            length, shift = length | (byte - 128) << shift, shift + 7
        return kind, stream.read(length | byte << shift)

    def take(self, connection, body):
        """Returns whether the connection goes on."""
        end = 2 + int.from_bytes(body[:2])
        topic = body[2:end].decode()
        self.on_this_connection += 1
        code = self.answer(topic)
        self.tried.append(topic)
        if code is None:
            return False
        if code < 0:
            connection.sendall(bytes([0xE0, 2, -code, 0]))
            return False
        if code == 0:
            self.taken.append(topic)
        connection.sendall(b"\x40\x04" + body[end : end + 2] + bytes([code, 0]))
        return True


@pytest.fixture
def cloud():
    made = ScriptedBroker()
    yield made
    made.listener.shutdown(socket.SHUT_RDWR)
    made.listener.close()


def alarms_to(to, more=""):
    return f"""
sources: {{sensors: {{topic: "in/{{device...}}"}}}}
pipelines:
  hot: {{from: sensors, steps: [alert: {{when: t > 5}}], to: {to}}}
{more}"""


TO_CLOUD = alarms_to('{topic: "hot/{device}", broker: cloud}')
# A broker that shows nothing gets retained notices again on each connection.
UNRETAINED = alarms_to('{topic: "hot/{device}", broker: cloud, retain: false}')


def raise_alarms(client, devices):
    for device in devices:
        client.publish(f"in/{device}", {"t": 9})


def sink(weir, name):
    return named(ask(weir, "status")["brokers"], name)


def problem(weir, code):
    def find():
        return [each for each in ask(weir, "status")["problems"] if each["code"] == code]

    return wait_for(find, f"the problem {code}")[0]


@pytest.mark.parametrize("code", [None, -0x97, 0x87])
def test_a_broker_that_refuses_everything_loses_nothing(make_weir, broker, client, cloud, code):
    cloud.answer = lambda _: code
    weir = make_weir(UNRETAINED, local=broker, cloud=cloud.settings)
    raise_alarms(client, "ab")
    wait_for(lambda: cloud.tried.count("hot/a") >= 6, "six tries")
    assert problem(weir, "outputs_waiting")["subject"] == "broker cloud"
    cloud.answer = lambda _: 0
    ask(weir, "reload")
    wait_for(lambda: sink(weir, "cloud")["queued"] == 0, "an empty queue")
    assert sorted(cloud.taken) == ["hot/a", "hot/b"]


@pytest.mark.threads
@pytest.mark.parametrize(
    ("code", "reason"),
    [(0x80, "no reason"), (0x83, "implementation specific"), (0x97, "quota"), (0x87, "authorised")],
)
def test_a_passing_refusal_repeats_nothing_else(make_weir, broker, client, cloud, code, reason):
    cloud.answer = lambda topic: code if topic == "hot/a" else 0
    weir = make_weir(UNRETAINED, local=broker, cloud=cloud.settings)
    raise_alarms(client, "abcd")
    wait_for(lambda: sink(weir, "cloud")["delivered"] == 3, "the other alarms")
    # A retry that follows shows that the last delivery has been journalled.
    tries = len(cloud.tried)
    wait_for(lambda: len(cloud.tried) > tries, "a retry")
    assert reason in problem(weir, "outputs_waiting")["message"]

    weir.kill()
    cloud.answer = lambda _: 0
    weir.start()
    wait_for(lambda: sink(weir, "cloud")["queued"] == 0, "an empty queue")
    assert cloud.taken == ["hot/b", "hot/c", "hot/d", "hot/a"]


def test_results_on_a_forbidden_topic_are_dropped(make_weir, broker, client, cloud):
    cloud.answer = lambda topic: 0x87 if topic == "copy/a" else 0
    more = '  copy: {from: sensors, to: {topic: "copy/{device}", broker: cloud}}'
    weir = make_weir(alarms_to("out/hot", more), local=broker, cloud=cloud.settings)
    client.publish("in/a", {"t": 1})
    wait_for(lambda: len(cloud.tried) > 1, "a retry")
    client.publish("in/b", {"t": 1})
    weir.wait_log("refused, and is dropped: .*not authorised")


def test_a_broker_that_hangs_up_on_filters_keeps_a_connection(make_weir, broker, client, cloud):
    cloud.bars_filters = True
    weir = make_weir(TO_CLOUD, local=broker, cloud=cloud.settings)
    raise_alarms(client, "a")
    weir.wait_log("cloud: putting 1 retained notices right")
    assert cloud.filter_requests <= 4


def test_repeats_end_where_a_broker_limits_the_rate_by_hanging_up(make_weir, broker, client, cloud):
    weir = make_weir(TO_CLOUD, local=broker, cloud=cloud.settings)
    raise_alarms(client, "abcdef")
    wait_for(lambda: sink(weir, "cloud")["delivered"] == 6, "the alarms")
    cloud.answer = lambda _: -0x96 if cloud.on_this_connection > 4 else 0
    weir.restart("stop")
    wait_for(lambda: len(cloud.taken) >= 12, "each alarm again")
    # Nothing shows that a check has found nothing to do.
    time.sleep(2)
    assert weir.log.count("retained notices right") == 1


def test_a_packet_too_large_for_3_1_1_blocks_no_other(make_weir, make_broker, make_client):
    broker = make_broker(front=["allow_anonymous true", "max_packet_size 1000"])
    client = make_client(broker)
    twice = '  twice: {from: sensors, steps: [set: {copy: "text || text"}], to: out/all}'
    settings = {"url": broker.url, "version": "3.1.1", "status_topic": "weir/status"}
    weir = make_weir(alarms_to("hot", twice), main=settings)
    client.publish("in/a", {"text": "x" * 500})
    client.publish("in/a", {"text": "y"})
    assert client.expect("out/all")[0]["copy"] == "yy"
    weir.wait_log("refused, and is dropped: the broker hung up")


def test_topics_too_deep_block_no_other(make_weir, broker, client):
    make_weir(alarms_to('"out/site/hot/{device}"'), main=broker)
    raise_alarms(client, ["/".join(letter * 199) for letter in "abc"] + ["ok"])
    assert client.expect("out/site/hot/ok")[0]["state"] == "raised"


@needs_system_libraries
def test_a_stuck_webhook_answers_for_its_own_backlog(make_weir, broker, client, make_receiver):
    receiver, release = make_receiver(), threading.Event()
    receiver.answer = lambda _: (release.wait(PATIENCE), (204, {}))[1]
    more = "  copy: {from: sensors, steps: [where: n >= 0], to: out/copy}\nlimits: {queue: 64KiB}"
    weir = make_weir(alarms_to(f'{{webhook: "{receiver.url}"}}', more), main=broker)
    raise_alarms(client, ["early"])
    for count in range(150):
        client.publish("in/flapping", {"t": 9 * (count % 2), "pad": "x" * 600})
    for count in range(20):
        client.publish("in/meter", {"n": count, "pad": "x" * 1500})
        client.expect("out/copy", count + 1)
    lost = problem(weir, "outputs_lost")
    assert lost["subject"] == "output $webhook/hot"
    assert re.search(r"0 results and \d+ notices, made from 2\S+ to 2\S+", lost["message"])
    release.set()
    wait_for(lambda: sink(weir, "$webhook/hot")["queued"] == 0, "an empty queue")
    assert b'"early"' in receiver.accepted[0].body
    assert b'"raised"' in receiver.accepted[-1].body
    weir.stop()
    assert re.search(r"\$webhook/hot has the largest backlog.* made from", weir.log)


@needs_system_libraries
def test_a_400_waits_for_the_mended_certificate(
    make_weir, broker, client, make_receiver, certificates, tmp_path
):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificates.authority)
    tls.load_cert_chain(certificates.server.cert, certificates.server.key)
    tls.verify_mode = ssl.CERT_REQUIRED
    receiver = make_receiver(tls)
    receiver.answer = lambda request: (204 if "'client'" in str(request.peer) else 400, {})
    pem = tmp_path / "own.pem"

    def install(pair):
        pem.with_suffix(".new").write_text(Path(pair.cert).read_text() + Path(pair.key).read_text())
        pem.with_suffix(".new").replace(pem)

    install(certificates.server)
    url = receiver.url.replace("http://127.0.0.1", "https://localhost")
    to = f'{{webhook: {{url: "{url}", ca_file: {certificates.authority}, cert_file: {pem}}}}}'
    weir = make_weir(alarms_to(to), main=broker)
    raise_alarms(client, "ab")
    wait_for(lambda: len(receiver.requests) >= 4, "some tries")
    assert "answered 400" in problem(weir, "output_failing")["message"]
    install(certificates.client)
    assert len(receiver.expect(2)) == 2


@needs_system_libraries
@pytest.mark.parametrize(("status", "refused"), [(400, 1), (429, 0), (500, 0)])
def test_one_bad_message_blocks_no_webhook(
    make_weir, broker, client, make_receiver, status, refused
):
    receiver = make_receiver()
    receiver.answer = lambda request: (status if b'"device":"a"' in request.body else 204, {})
    weir = make_weir(alarms_to(f'{{webhook: "{receiver.url}"}}'), main=broker)
    raise_alarms(client, "ab")
    assert b'"device":"b"' in receiver.expect(1)[0]
    assert str(status) in str(problem(weir, "refused" if refused else "outputs_waiting"))
    assert sink(weir, "$webhook/hot")["refused"] == refused
