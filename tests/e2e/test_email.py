"""The output `email`, against aiosmtpd on loopback."""

import json
import time
from contextlib import ExitStack, closing

import pytest
from harness import wait_for
from mail_server import HANG_UP, LOGIN, MailServer
from operating import ask, named
from system_libraries import needs_system_libraries
from test_check import weir as run_weir
from test_notify import policy, site

pytestmark = needs_system_libraries


@pytest.fixture
def make_server(certificates):
    with ExitStack() as stack:
        yield lambda security=None: stack.enter_context(closing(MailServer(security, certificates)))


def mailing(**options):
    options = {"to": "ops@example.com", "from": "weir@example.com"} | options
    return f"""
sources:
  words: {{topic: "in/{{device}}", format: text}}
pipelines:
  echo:
    from: words
    to: {{email: {json.dumps(options)}, payload: "{{value}}"}}
"""


def mail_status(weir, recipient):
    return named(ask(weir, "status")["brokers"], f"$email({recipient})/echo")


@pytest.mark.parametrize("security", ["tls", "starttls"])
def test_mail_waits_for_a_trusted_server_and_the_right_password(
    make_weir, broker, client, make_server, certificates, tmp_path, security
):
    server = make_server(security)
    password = tmp_path / "password"
    password.write_text("s3cret but wrong\n")
    options = {"server": server.url, "password_file": str(password)}
    weir = make_weir(mailing(**options), main=broker)
    client.publish("in/a", "hello")
    weir.wait_log("SSL certificate problem")
    assert server.logins == []

    weir.configure(mailing(**options, ca_file=certificates.authority))
    ask(weir, "reload")
    weir.wait_log("Login denied")
    password.write_bytes(LOGIN[1] + b"\r\n")
    (mail,) = server.expect(1)
    assert (mail.sender, mail.recipients) == ("weir@example.com", ["ops@example.com"])
    assert (mail.parsed["Subject"], mail.text) == ("hello", "hello\n")
    assert abs(mail.parsed["Date"].datetime.timestamp() - time.time()) < 600
    weir.stop()
    assert "s3cret" not in weir.all_logs
    assert not any(b"s3cret" in content for content in weir.state_files().values())


def test_nothing_is_sent_to_a_server_that_offers_no_tls(make_weir, broker, client, make_server):
    server = make_server()
    weir = make_weir(mailing(server=server.url, password_file="password"), False, main=broker)
    weir.file.with_name("password").write_bytes(LOGIN[1])
    weir.start()
    client.publish("in/a", "hello")
    weir.wait_log("STARTTLS not supported")
    assert (server.logins, server.mails) == ([], [])


def test_text_stays_text_and_each_group_is_a_thread(make_weir, broker, client, make_server):
    server = make_server()
    sender = {"from": 'Kühlhaus "17" <weir@example.com>'}
    make_weir(mailing(server=server.url, tls=False, **sender), main=broker)
    body = "a \n.\nRCPT TO:<other@example.com>\n\n..=41\0\r" + "ü." * 900 + " "
    titles = ["warm\r\nBcc: other@example.com\r\n\r\nx", "=?UTF-8?Q?x?=", "-18 °C " + "€" * 60]
    for title, pack in zip(titles, "aba", strict=True):
        message = {"title": title, "text": body, "link": "https://weir.example/"}
        client.publish("in/a", message | {"notify": "cold", "group": {"pack": pack}})
    mails = server.expect(3)
    for mail, title in zip(mails, titles, strict=True):
        assert mail.recipients == ["ops@example.com"]
        assert mail.parsed["Subject"] == title.replace("\r\n", "  ")
        assert mail.text == body + "\n\nhttps://weir.example/\n"
        assert mail.parsed.keys() == mails[1].parsed.keys()
        assert mail.parsed["From"].addresses[0].display_name == 'Kühlhaus "17"'
        assert mail.raw.isascii()
        assert max(map(len, mail.raw.splitlines())) <= 78
    first, second, third = (mail.parsed["References"] for mail in mails)
    assert first == third != second
    assert len({mail.parsed["Message-ID"] for mail in mails}) == 3


def test_a_repeat_after_a_crash_is_the_same_mail(make_weir, broker, client, make_server):
    server, tried = make_server(), []
    server.judge_mail = lambda mail: (tried.append(mail), "451 try later")[1]
    weir = make_weir(mailing(server=server.url, tls=False), main=broker)
    client.publish("in/a", {"state": "raised"})
    weir.wait_log("answered 451 for ops@example.com")
    weir.kill()
    server.judge_mail = lambda _: None
    weir.start()
    assert server.expect(1)[0].raw == tried[0].raw
    assert tried[0].parsed["Subject"] == "echo a: raised"


def test_one_bad_mailbox_keeps_no_mail_from_the_others(make_weir, broker, client, make_server):
    server = make_server()
    delays = ["450 greylisted"]

    def judge(address):
        if address.startswith("slow") and delays:
            return delays.pop()
        return "550 5.1.1 no such user" if address.startswith("gone") else None

    server.judge_recipient = judge
    to = ["gone@example.com", "slow@example.com", "Night shift <ops@example.com>"]
    weir = make_weir(mailing(server=server.url, tls=False, to=to), main=broker)
    for word in ("one", "two"):
        client.publish("in/a", word)
    wait_for(lambda: mail_status(weir, to[0])["refused"] == 2, "both to be counted")
    assert sorted((*mail.recipients, mail.text) for mail in server.expect(4)) == [
        (f"{name}@example.com", f"{word}\n") for name in ("ops", "slow") for word in ("one", "two")
    ]
    assert "550 for gone@example.com" in json.dumps(ask(weir, "status")["problems"])


def test_a_hang_up_at_one_mailbox_neither_repeats_nor_withholds_the_others_mail(
    make_weir, broker, client, make_server
):
    server, broken = make_server(), []
    server.judge_recipient = lambda address: (
        (broken.append(address), HANG_UP)[1] if address.startswith("b") else None
    )
    to = [f"{name}@example.com" for name in "abc"]
    make_weir(mailing(server=server.url, tls=False, to=to), main=broker)
    client.publish("in/a", "one")
    wait_for(lambda: len(broken) >= 3, "several tries")
    assert sorted(mail.recipients[0][0] for mail in server.expect(2)) == ["a", "c"]
    server.judge_recipient = lambda _: None
    assert [mail.recipients[0][0] for mail in server.expect(3)[2:]] == ["b"]


def test_a_full_mailbox_fails_no_contact_and_gets_its_mail_after_a_crash(
    make_weir, broker, client, make_server
):
    def subjects(name):
        return [each.parsed["Subject"] for each in server.mails if each.recipients[0] == name]

    server, to = make_server(), ["full@example.com", "ops@example.com"]
    server.judge_recipient = lambda address: "452 4.2.2 full" if address == to[0] else None
    mail = {"to": to, "from": "weir@example.com", "server": server.url, "tls": False}
    weir = make_weir(site(contacts=json.dumps({"store": {"email": mail}}), wait="0"), main=broker)
    client.publish("in/a", 9)
    weir.wait_log("answered 452 for full@example.com")
    client.publish("in/b", 9)
    server.expect(2)
    wait_for(lambda: ask(weir, "status")["queued"] == 2, "the confirmations")
    assert not policy(weir)["contacts"][0]["failing"]

    weir.kill()
    server.judge_recipient = lambda _: None
    weir.start()
    server.expect(4)
    assert len(subjects(to[0])) == 2
    assert subjects(to[0]) == subjects(to[1])


def test_a_server_that_refuses_everybody_loses_nothing(make_weir, broker, client, make_server):
    server, refused = make_server(), []
    server.judge_recipient = lambda address: (refused.append(address), "554 relay denied")[1]
    make_weir(mailing(server=server.url, tls=False), main=broker)
    for word in ("one", "two"):
        client.publish(f"in/{word}", word)
    wait_for(lambda: len(refused) >= 3, "several refusals")
    server.judge_recipient = lambda _: None
    assert sorted(mail.text for mail in server.expect(2)) == ["one\n", "two\n"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"to": "a@example.com, b@example.com"}, "or a list of them"),
        ({"to": "a@example.com, B <b@example.com>"}, "or a list of them"),
        ({"to": "{owner}@example.com"}, "is no template"),
        ({"from": "a@example.com\r\nBcc: b@example.com"}, "`from` must be an address"),
        ({"server": "localhost"}, "must start with smtps://"),
        ({"server": "smtps://me:s3cret@localhost"}, "cannot hold a login"),
        ({"tls": False, "password_file": "password"}, "never sent with `tls: false`"),
    ],
)
def test_wrong_options_are_named(tmp_path, options, message):
    (tmp_path / "weir.yaml").write_text(mailing(**{"server": "smtp://localhost"} | options))
    checked = run_weir("check", "-c", tmp_path / "weir.yaml")
    assert checked.returncode == 2
    assert message in checked.stderr
    assert "s3cret" not in checked.stderr
