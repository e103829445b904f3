"""Other people's servers, from SERVERS_HOME. Each keeps its files in a folder, and listens only on
loopback."""

import os
import socket
import textwrap
from pathlib import Path

from harness import Broker, Process, reserve_port, wait_for

HOME = Path(os.environ["SERVERS_HOME"])


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server(Process):
    def __init__(self, folder):
        Process.__init__(self)
        folder.mkdir()
        self.folder = folder
        self.reservations = []
        self.port = self.reserve()

    def reserve(self):
        self.reservations.append(reserve_port())
        return self.reservations[-1].getsockname()[1]

    def serve(self, command, env=None):
        self.spawn(command, env)
        wait_for(lambda: not self.alive or accepts(self.port), command[0])
        assert self.alive, self.log

    def close(self):
        self.kill()
        for reservation in self.reservations:
            reservation.close()


class PortMapper(Server):
    """Erlang's epmd. Without one, RabbitMQ would start its own and leave it running."""

    def start(self):
        self.serve([HOME / "bin/epmd", "-address", "127.0.0.1", "-port", str(self.port)])


class RabbitMq(Server, Broker):
    """Stands where the end-to-end tests expect Mosquitto, and has only MQTT switched on."""

    def __init__(self, folder):
        super().__init__(folder)
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self.mapper = PortMapper(folder / "epmd")
        self.distribution_port = self.reserve()
        (folder / "plugins").write_text("[rabbitmq_mqtt].\n")
        settings = f"""
            listeners.tcp = none
            mqtt.listeners.tcp.1 = 127.0.0.1:{self.port}
            distribution.listener.interface = 127.0.0.1
            """
        (folder / "rabbitmq.conf").write_text(textwrap.dedent(settings))

    def start(self):
        if not self.mapper.alive:
            self.mapper.start()
        environment = {
            "PATH": f"{HOME}/bin:{os.environ['PATH']}",
            "HOME": str(self.folder),
            "RUNNING_UNDER_SYSTEMD": "true",  # Its script then leaves no child to outlive a kill.
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": str(self.mapper.port),
            "ERL_FLAGS": "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
            "RABBITMQ_NODENAME": "rabbit@localhost",
            "RABBITMQ_DIST_PORT": str(self.distribution_port),
            "RABBITMQ_CONFIG_FILE": str(self.folder / "rabbitmq.conf"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(self.folder / "plugins"),
            "RABBITMQ_MNESIA_BASE": str(self.folder / "data"),
            "RABBITMQ_LOG_BASE": str(self.folder),
            "RABBITMQ_LOGS": "-",
        }
        self.serve([HOME / "lib/rabbitmq/sbin/rabbitmq-server"], environment)

    def close(self):
        super().close()
        self.mapper.close()


class Ntfy(Server):
    """Only a known user may publish or read."""

    TOKEN = "tk_" + "a" * 29
    # A user must have a password hash, although only the token is used.
    USER = "weir:$2a$10$" + "a" * 53 + ":admin"

    def start(self):
        self.url = f"http://127.0.0.1:{self.port}"
        (self.folder / "server.yml").write_text(
            textwrap.dedent(f"""
            listen-http: 127.0.0.1:{self.port}
            cache-file: {self.folder}/cache.db
            auth-file: {self.folder}/users.db
            auth-default-access: deny-all
            auth-users: ["{self.USER}"]
            auth-tokens: ["weir:{self.TOKEN}"]
            """)
        )
        self.serve([HOME / "bin/ntfy", "serve", "--config", self.folder / "server.yml"])


class Nginx(Server):
    """Ends TLS before `upstream`, and wants a client certificate from the same authority."""

    def start(self, upstream, certificates):
        self.url = f"https://localhost:{self.port}/"
        temporary = ("client_body", "proxy", "fastcgi", "scgi", "uwsgi")
        (self.folder / "nginx.conf").write_text(f"""
            user root;  # Stay whichever user we are.
            daemon off;
            master_process off;
            pid nginx.pid;
            events {{}}
            http {{
              access_log access.log;
              {" ".join(f"{kind}_temp_path {kind};" for kind in temporary)}
              server {{
                listen 127.0.0.1:{self.port} ssl;
                ssl_certificate {certificates.server.cert};
                ssl_certificate_key {certificates.server.key};
                ssl_client_certificate {certificates.authority};
                ssl_verify_client on;
                client_max_body_size 1k;
                location / {{ proxy_pass http://127.0.0.1:{upstream}; }}
              }}
            }}
            """)
        self.serve([HOME / "sbin/nginx", "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"])

    def statuses(self):
        lines = (self.folder / "access.log").read_text().splitlines()
        return [int(line.split('"')[2].split()[0]) for line in lines if "POST" in line]
