"""The delivery and restart tests on a second real broker, and what is peculiar to it.

RabbitMQ is slow to start, so the tests share one. It gives no retained messages to a filter with a
wildcard, so the test of those is left out."""

import contextlib
import itertools
import select
import socket
import socketserver
import threading
from pathlib import Path

import pytest
from harness import Client, wait_for
from operating import ask
from pipelines import FREEZERS, counts
from servers import RabbitMq
from test_delivery import (  # noqa: F401
    test_kill_9_loses_nothing_and_counts_nothing_twice,
    test_results_wait_for_the_output_broker,
)
from test_restarts import (  # noqa: F401
    test_a_new_threshold_keeps_the_state,
    test_a_raised_alert_is_kept_and_not_raised_again,
    test_a_waiting_timer_fires_after_a_restart,
    test_an_alert_taken_out_of_the_file_is_cleared,
    test_an_open_window_carries_on,
)
from test_sessions import problems

client_numbers = itertools.count()


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with contextlib.closing(RabbitMq(tmp_path_factory.mktemp("shared") / "rabbitmq")) as shared:
        shared.start()
        yield shared


@pytest.fixture
def make_broker(tmp_path):
    """For a test that stops its broker."""
    with contextlib.ExitStack() as made:

        def make():
            own = made.enter_context(contextlib.closing(RabbitMq(tmp_path / "rabbitmq")))
            own.start()
            return own

        yield make


@pytest.fixture
def make_client(make_broker):
    """Each has a name of its own, and so no earlier test's session."""
    with contextlib.ExitStack() as made:
        yield lambda broker: made.enter_context(
            contextlib.closing(Client(broker, f"test{next(client_numbers)}", ["out/#"]))
        )


class Cable(socketserver.ThreadingTCPServer):
    """Lies between Weir and a broker. While `deaf`, it loses what Weir says, until `cut`."""

    daemon_threads = True

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            cable, weir = self.server, self.request
            cable.near_end = weir
            with socket.create_connection(cable.far) as broker, contextlib.suppress(OSError):
                while data := (ready := select.select([weir, broker], [], [])[0][0]).recv(4096):
                    if ready is broker:
                        weir.sendall(data)
                    elif not cable.deaf:
                        broker.sendall(data)

    def __init__(self, broker):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.far = ("127.0.0.1", broker.port)
        self.url = f"mqtt://127.0.0.1:{self.server_address[1]}"
        self.deaf = False
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def cut(self):
        self.near_end.shutdown(socket.SHUT_RDWR)
        self.deaf = False

    def close(self):
        self.shutdown()
        self.server_close()


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_readings_whose_acknowledgements_were_lost_count_once(broker, client, make_weir, version):
    with contextlib.closing(Cable(broker)) as cable:
        text = FREEZERS.replace("in/{device}", "in/{device}\n    broker: cable")
        weir = make_weir(text, main=broker, cable={"url": cable.url, "version": version})
        for n in range(3):
            client.publish("in/f1", {"temp": -20 - n})
        assert counts(client, "f1") == [1, 2, 3]
        cable.deaf = True
        for n in range(3, 6):
            client.publish("in/f1", {"temp": -20 - n})
        client.expect("out/count/f1", 6)
        cable.cut()
        assert counts(client, "f1") == [1, 2, 3, 4, 5, 6]
        assert ask(weir, "status")["redeliveries"] >= 3
        weir.stop()


def test_its_limit_on_sessions_is_reported(broker, make_weir):
    weir = make_weir(FREEZERS, main=broker)
    assert "only 1d" in wait_for(lambda: problems(weir), "a problem")["session_expiry"]


def test_erlang_listens_only_on_loopback(broker):
    loopback = {"0100007F", "00000000000000000000000001000000"}
    tables = [Path("/proc/net/tcp"), Path("/proc/net/tcp6")]
    rows = [
        row.split() for each in tables if each.exists() for row in each.read_text().splitlines()
    ]
    listening = [row[1].split(":") for row in rows if row[3] == "0A"]
    for port in (broker.port, broker.distribution_port, broker.mapper.port):
        addresses = {address for address, number in listening if int(number, 16) == port}
        assert addresses and addresses <= loopback
