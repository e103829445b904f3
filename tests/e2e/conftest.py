"""Each fixture ends what it started, and shows its logs when the test fails."""

import itertools
import subprocess
from types import SimpleNamespace

import pytest
from harness import Broker, Client, Daemon
from http_receiver import Receiver


@pytest.fixture
def make_broker(tmp_path):
    made = []

    def make(front=None, start=True):
        made.append(Broker(tmp_path / f"broker{len(made)}", front))
        if start:
            made[-1].start()
        return made[-1]

    yield make
    for each in made:
        each.close()
        print("--- Mosquitto ---", each.all_logs[-3000:], sep="\n")


@pytest.fixture
def broker(make_broker):
    return make_broker()


@pytest.fixture
def make_client(make_broker):
    made = []
    numbers = itertools.count()

    def make(broker, *filters):
        made.append(Client(broker, f"test{next(numbers)}", filters or ["out/#"]))
        return made[-1]

    yield make
    for each in made:
        each.close()


@pytest.fixture
def client(make_client, broker):
    """Hears `out/#`."""
    return make_client(broker)


@pytest.fixture
def make_weir(tmp_path, make_broker):
    """Takes the configuration less its `brokers`, and each broker as a Broker or its settings.
    A daemon still running at the end must stop cleanly."""
    made = []

    def make(text, start=True, **brokers):
        settings = {
            name: {"url": given.url} if isinstance(given, Broker) else given
            for name, given in brokers.items()
        }
        made.append(Daemon(tmp_path / f"weir{len(made)}", settings, text))
        if start:
            made[-1].start()
        return made[-1]

    yield make
    try:
        for each in made:
            if each.alive:
                each.stop()
            assert "Sanitizer" not in each.all_logs
            assert "runtime error" not in each.all_logs
    finally:
        for each in made:
            each.kill()
            print("--- Weir ---", each.all_logs[-20000:], sep="\n")


@pytest.fixture
def make_receiver():
    made = []

    def make(tls=None):
        made.append(Receiver(tls))
        return made[-1]

    yield make
    for each in made:
        each.stop()
        each.reservation.close()


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    """An authority, and what it has signed for `localhost` and for a client. It has not signed
    `stranger`."""
    folder = tmp_path_factory.mktemp("certificates")

    def make(name, *options):
        pair = SimpleNamespace(cert=str(folder / f"{name}.crt"), key=str(folder / f"{name}.key"))
        command = ["openssl", "req", "-x509", "-nodes", "-newkey", "ec"]
        command += ["-pkeyopt", "ec_paramgen_curve:P-256"]
        command += ["-subj", f"/CN={name}", "-out", pair.cert, "-keyout", pair.key, *options]
        subprocess.run(command, check=True, capture_output=True)
        return pair

    authority = make("authority")
    signed = ["-CA", authority.cert, "-CAkey", authority.key]
    server = make("server", *signed, "-addext", "subjectAltName=DNS:localhost")
    return SimpleNamespace(
        authority=authority.cert,
        server=server,
        client=make("client", *signed),
        stranger=make("stranger"),
        listener=[f"cafile {authority.cert}", f"certfile {server.cert}", f"keyfile {server.key}"],
    )
