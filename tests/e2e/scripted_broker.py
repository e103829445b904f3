"""The far side of an MQTT connection, for answers that Mosquitto cannot be made to give."""

import contextlib
import socketserver
import threading

CONNECT, PUBLISH, SUBSCRIBE, PING = 1, 3, 8, 12


def read_packet(stream):
    """Gives the first byte and the body, or None at the end."""
    head = stream.read(1)
    length = shift = 0
    while byte := stream.read(1):
        length |= (byte[0] & 0x7F) << shift
        shift += 7
        if byte[0] < 0x80:
            return head[0], stream.read(length)
    return None


def packet(head, body):
    assert len(body) < 128
    return bytes([head, len(body)]) + body


class ScriptedBroker:
    """Accepts all that it is sent, and passes nothing on. It hangs up on the first `hang_ups`
    connections. `wills` has the QoS and the retain flag that each connection asked for."""

    def __init__(self, hang_ups=0, session_expiry=None):
        self.hang_ups = hang_ups
        self.session_expiry = session_expiry
        self.wills = []
        serve = self.serve

        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                with contextlib.suppress(ConnectionError):
                    serve(self.rfile, self.wfile)

        self.server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
        self.server.daemon_threads = True
        self.url = f"mqtt://127.0.0.1:{self.server.server_address[1]}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def serve(self, source, sink):
        five = False
        while received := read_packet(source):
            head, body = received
            if head >> 4 == CONNECT:
                five, flags = body[6] == 5, body[7]
                self.wills.append((flags >> 3 & 3, bool(flags & 0x20)))
                if len(self.wills) <= self.hang_ups:
                    return
                sink.write(packet(0x20, b"\0\0" + self.connack_properties() * five))
            elif head >> 4 == SUBSCRIBE:
                sink.write(packet(0x90, body[:2] + b"\0" * five + b"\1"))
            elif head >> 4 == PUBLISH and head & 6:
                topic_end = 2 + int.from_bytes(body[:2])
                sink.write(packet(0x40, body[topic_end : topic_end + 2]))
            elif head >> 4 == PING:
                sink.write(packet(0xD0, b""))

    def connack_properties(self):
        if self.session_expiry is None:
            return b"\0"
        return b"\x05\x11" + self.session_expiry.to_bytes(4)
