"""The server's end of one WebSocket, for tests that choose how packets are put into frames."""

import base64
import hashlib

from harness import PATIENCE

ACCEPT_SUFFIX = b"258EAFA5-E914-47DA-95CA-C5AB0DC85B11"  # RFC 6455


class WebSocketPeer:
    def __init__(self, server):
        self.socket, _ = server.accept()
        self.socket.settimeout(PATIENCE)
        self.input = self.socket.makefile("rb")
        headers = list(iter(self.input.readline, b"\r\n"))
        key = next(line.split()[1] for line in headers if line.startswith(b"Sec-WebSocket-Key"))
        self.socket.sendall(
            b"HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            b"Sec-WebSocket-Protocol: mqtt\r\nSec-WebSocket-Accept: %s\r\n\r\n"
            % base64.b64encode(hashlib.sha1(key + ACCEPT_SUFFIX).digest())
        )

    def send(self, payload):
        assert len(payload) < 126
        self.socket.sendall(bytes([0x82, len(payload)]) + payload)

    def receive(self):
        """The payload of the next frame, which must be under 64 KiB."""
        size = self.input.read(2)[1] & 0x7F
        if size == 126:
            size = int.from_bytes(self.input.read(2))
        mask = self.input.read(4)
        return bytes(byte ^ mask[i % 4] for i, byte in enumerate(self.input.read(size)))

    def close(self):
        self.input.close()
        self.socket.close()
