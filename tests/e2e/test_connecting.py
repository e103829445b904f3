"""Versions, transports, credentials, and brokers that come and go."""

import contextlib
import itertools
import select
import socket
import socketserver
import subprocess
import threading

import pytest
from harness import PATIENCE, reserve_port
from pipelines import FREEZERS, check_round_trip, counts, settle, wait_status
from websocket_peer import WebSocketPeer


@pytest.mark.threads
@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_alert_round_trip(broker, client, make_client, make_weir, version):
    make_weir(FREEZERS, main={"url": broker.url, "version": version, "client_id": "gateway"})
    check_round_trip(client)
    broker.wait_log(rf"as gateway \(p{5 if version == '5' else 2}, c0")
    assert (client.received("out/alert/f1")[0].weir_id is not None) == (version == "5")

    client.expect("out/count/f1", 2)
    latecomer = make_client(broker)
    assert latecomer.expect("out/alert/f1")[0]["state"] == "cleared"
    settle(latecomer)
    assert latecomer.received("out/count/f1") == []


@contextlib.contextmanager
def old_broker(behind, answer):
    """Stands before a broker, and turns MQTT 5 away as one that knows only 3.1.1 does."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            hello = self.request.recv(4096)
            if b"MQTT\x04" not in hello:
                self.request.sendall(answer)
                return
            with socket.create_connection(("127.0.0.1", behind.port)) as inner:
                inner.sendall(hello)
                other = {inner: self.request, self.request: inner}
                with contextlib.suppress(ConnectionError):
                    while data := (ready := select.select(other, [], [])[0][0]).recv(4096):
                        other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"mqtt://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


@pytest.mark.parametrize("answer", [b"\x20\x02\x00\x01", b""], ids=["says no", "hangs up"])
def test_falls_back_to_the_older_version(broker, client, make_weir, answer):
    with old_broker(broker, answer) as url:
        weir = make_weir(FREEZERS, main={"url": url})
        check_round_trip(client)
        weir.stop()


def test_the_session_is_asked_for_a_year(make_weir):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        url = f"mqtt://127.0.0.1:{server.getsockname()[1]}"
        weir = make_weir(FREEZERS, start=False, main={"url": url})
        weir.start(ready=False)
        with server.accept()[0] as connection:
            hello = connection.recv(4096)
        weir.kill()
    assert b"\x11" + (365 * 24 * 3600).to_bytes(4) in hello


@pytest.fixture
def guarded(make_broker, tmp_path):
    users = tmp_path / "users"
    subprocess.run(["mosquitto_passwd", "-b", "-c", users, "me", "right-s3cret"], check=True)
    return make_broker(front=[f"password_file {users}"])


@pytest.mark.parametrize("given", ["inline", "file", "environment"])
def test_a_password_works_and_is_written_nowhere(guarded, make_client, make_weir, tmp_path, given):
    (tmp_path / "secret").write_text("right-s3cret\n")
    password = {
        "inline": {"password": "right-s3cret"},
        "file": {"password_file": str(tmp_path / "secret")},
        "environment": {"password": "${SECRET}"},
    }[given]
    url = f"mqtt://127.0.0.1:{guarded.front_port}"
    weir = make_weir(FREEZERS, start=False, main={"url": url, "username": "me", **password})
    weir.start(env={"SECRET": "right-s3cret"})
    check_round_trip(make_client(guarded))
    weir.stop()
    assert "s3cret" not in weir.log
    assert weir.state_files()
    assert not [path for path, content in weir.state_files().items() if b"s3cret" in content]


def test_a_wrong_password_is_reported_but_not_shown(guarded, make_weir):
    url = f"mqtt://127.0.0.1:{guarded.front_port}"
    settings = {"url": url, "username": "me", "password": "wrong-s3cret"}
    weir = make_weir(FREEZERS, start=False, main=settings)
    weir.start(ready=False)
    weir.wait_log("not authorised")
    weir.stop()
    assert "s3cret" not in weir.log


@pytest.mark.parametrize("scheme", ["mqtts", "ws", "wss"])
def test_transports(make_broker, make_client, make_weir, certificates, scheme):
    front, settings = ["allow_anonymous true"], {}
    if scheme != "mqtts":
        front += ["protocol websockets", "socket_domain ipv4"]
    if scheme != "ws":
        front += certificates.listener
        settings["ca_file"] = certificates.authority
    broker = make_broker(front)
    make_weir(FREEZERS, main={"url": f"{scheme}://localhost:{broker.front_port}", **settings})
    check_round_trip(make_client(broker))


def test_half_a_message_on_one_websocket_harms_no_other(make_broker, make_client, make_weir):
    """Mosquitto takes many seconds to send a large message over a WebSocket."""
    front = ["allow_anonymous true", "protocol websockets", "socket_domain ipv4"]
    main, other = make_broker(front), make_broker(front)
    weir = make_weir(
        FREEZERS.replace("sources:", "sources:\n  large: {broker: other, topic: large}")
        + "  copy: {from: large, to: out/large}",
        main={"url": f"ws://localhost:{main.front_port}"},
        other={"url": f"ws://localhost:{other.front_port}"},
    )
    client = make_client(main)
    make_client(other).publish("large", "x" * 1_000_000)
    for device in ("f1", "f2", "f3"):
        check_round_trip(client, device)
    assert "lost" not in weir.log
    other.kill()
    other.start()
    weir.wait_log("broker other: connected", 2)
    check_round_trip(client, "f4")


@pytest.mark.parametrize("split", [False, True])
def test_messages_that_share_a_websocket_frame_are_all_read(make_weir, split):
    """The broker is played here, as Mosquitto gives each packet its own frame. It sends nothing
    after the readings, and the last may end in a second frame."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE)
        url = f"ws://127.0.0.1:{server.getsockname()[1]}"
        weir = make_weir(FREEZERS, start=False, main={"url": url, "version": "3.1.1"})
        weir.start(ready=False)
        with contextlib.closing(WebSocketPeer(server)) as peer:
            assert peer.receive()[0] == 0x10
            peer.send(b"\x20\x02\x00\x00")
            ids = [bytes([0, number]) for number in (1, 2, 3)]
            readings = b"".join(b"\x32\x0a\x00\x04in/a" + each + b"{}" for each in ids)
            for frame in [readings[:-3], readings[-3:]] if split else [readings]:
                peer.send(frame)
            packets = iter(peer.receive, b"")
            acknowledged = (packet[2:] for packet in packets if packet[0] == 0x40)
            assert list(itertools.islice(acknowledged, 3)) == ids


def test_tls_trusts_the_systems_authorities_by_default(make_broker, make_weir, certificates):
    broker = make_broker(["allow_anonymous true", *certificates.listener])
    weir = make_weir(FREEZERS, start=False, main={"url": f"mqtts://localhost:{broker.front_port}"})
    weir.start(ready=False)
    weir.wait_log("certificate is not accepted")
    weir.stop()
    weir.start(env={"SSL_CERT_FILE": certificates.authority})


def test_tls_refuses_a_wrong_host_name(make_broker, make_weir, certificates):
    broker = make_broker(["allow_anonymous true", *certificates.listener])
    settings = {"url": f"mqtts://127.0.0.1:{broker.front_port}", "ca_file": certificates.authority}
    weir = make_weir(FREEZERS, start=False, main=settings)
    weir.start(ready=False)
    weir.wait_log("certificate is not accepted for 127.0.0.1: .*mismatch")
    assert "New client connected" not in broker.log


def test_client_certificates(make_broker, make_client, make_weir, certificates):
    demands = ["require_certificate true", "use_identity_as_username true"]
    broker = make_broker([*demands, *certificates.listener])
    settings = {"url": f"mqtts://localhost:{broker.front_port}", "ca_file": certificates.authority}
    without = make_weir(FREEZERS, start=False, main=settings)
    without.start(ready=False)
    without.wait_log("wants a client certificate")

    pair = certificates.client
    make_weir(FREEZERS, main=settings | {"cert_file": pair.cert, "key_file": pair.key})
    check_round_trip(make_client(broker))
    broker.wait_log("u'client'")


def test_a_proxy_in_the_environment_is_not_used(broker, make_weir):
    with reserve_port() as nobody:
        weir = make_weir(FREEZERS, start=False, main=broker)
        weir.start(env={"http_proxy": f"http://127.0.0.1:{nobody.getsockname()[1]}"})


@pytest.mark.threads
def test_two_brokers(make_broker, make_client, make_weir):
    near, far = make_broker(), make_broker()
    config = """
        sources:
          here: {topic: "in/{device}"}
          there: {topic: "in/{device}", broker: far}
        pipelines:
          up: {from: here, to: {topic: out/up, broker: far}}
          down: {from: there, to: out/down}
    """
    make_weir(config, near=near, far=far)
    at_near, at_far = make_client(near), make_client(far)
    at_near.publish("in/a", {"v": 1})
    at_far.publish("in/b", {"v": 2})
    assert at_far.expect("out/up") == [{"device": "a", "v": 1}]
    assert at_near.expect("out/down") == [{"device": "b", "v": 2}]
    assert at_near.received("out/up") == at_far.received("out/down") == []


@pytest.mark.threads
def test_starts_with_the_broker_down(make_broker, make_client, make_weir):
    broker = make_broker(start=False)
    weir = make_weir(FREEZERS, start=False, main=broker)
    weir.start(ready=False)
    weir.wait_log("Connection refused")
    assert "ready" not in weir.log.split()
    broker.start()
    weir.wait_ready()
    check_round_trip(make_client(broker))


@pytest.mark.threads
@pytest.mark.parametrize("sessions", ["kept", "lost"])
def test_broker_restart(broker, make_client, make_weir, sessions):
    make_weir(FREEZERS, main={"url": broker.url, "status_topic": "out/status"})
    before = make_client(broker)
    before.publish("in/f1", {"temp": -20})
    assert counts(before, "f1") == [1]
    before.close()
    broker.stop()
    if sessions == "lost":
        broker.saved_sessions.unlink()
    broker.start()

    after = make_client(broker)
    # Stored, so it arrives whether it is sent before the daemon is back or after.
    after.publish("in/f1", {"temp": -10}, retain=True)
    assert after.expect("out/alert/f1")[0]["state"] == "raised"
    assert counts(after, "f1") == [2]


def test_status_topic(broker, client, make_client, make_weir):
    weir = make_weir(FREEZERS, main={"url": broker.url, "status_topic": "out/status"})
    wait_status(client, "out/status", "online")
    weir.stop()
    wait_status(client, "out/status", "offline")
    weir.start()
    wait_status(client, "out/status", "online", 2)
    weir.kill()
    wait_status(client, "out/status", "offline", 2)
    wait_status(make_client(broker), "out/status", "offline")
