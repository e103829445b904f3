"""A real SMTP server on loopback, which keeps what it accepts."""

import email
import email.policy
import ssl
from types import SimpleNamespace

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from harness import PATIENCE, reserve_port, wait_for

LOGIN = (b"weir@example.com", b"s3cret word")
HANG_UP = "421 the connection breaks before this is sent"


class MailServer:
    """`security` is "tls", "starttls" or None. With either of the first two it demands LOGIN."""

    def __init__(self, security=None, certificates=None):
        self.reservation = reserve_port()
        port = self.reservation.getsockname()[1]
        self.url = f"{'smtps' if security == 'tls' else 'smtp'}://localhost:{port}"
        self.mails, self.logins = [], []
        self.needs_login = security is not None
        self.judge_recipient = self.judge_mail = lambda _: None  # Or the reply that refuses it.
        options = {}
        if security:
            tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
            tls.load_cert_chain(certificates.server.cert, certificates.server.key)
            options["ssl_context" if security == "tls" else "tls_context"] = tls
        self.controller = Controller(
            self,
            "127.0.0.1",
            port,
            ready_timeout=PATIENCE,
            server_hostname="localhost",
            authenticator=self.authenticate,
            auth_require_tls=False,
            **options,
        )
        self.controller.start()

    def authenticate(self, _server, _session, _envelope, _mechanism, given):
        self.logins.append((given.login, given.password))
        return AuthResult(success=self.logins[-1] == LOGIN, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, _options):
        if self.needs_login and not session.authenticated:
            return "530 log in first"
        if refusal := self.judge_recipient(address):
            if refusal == HANG_UP:
                server.transport.abort()
            return refusal
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        mail = SimpleNamespace(
            sender=envelope.mail_from,
            recipients=envelope.rcpt_tos,
            raw=envelope.content,
            parsed=email.message_from_bytes(envelope.content, policy=email.policy.default),
        )
        mail.text = mail.parsed.get_content().replace("\r\n", "\n")
        if refusal := self.judge_mail(mail):
            return refusal
        self.mails.append(mail)
        return "250 queued as 17"

    def expect(self, count):
        wait_for(lambda: len(self.mails) >= count, f"{count} mails")
        return list(self.mails)

    def close(self):
        self.controller.stop()
        self.reservation.close()
