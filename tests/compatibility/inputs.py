"""What the daemon is given while a release is pinned, in three parts. A snapshot follows `BEFORE`,
the folder is copied after `TAIL`, and the tests play `AFTER` on that copy."""

import base64
import math
import random

START = 1577836800  # 2020-01-01, also on the gateway's clock.


def dated(topic, minute, **fields):
    return {"topic": f"in/{topic}", "payload": {"at": START + 60 * minute} | fields}


def meters(minutes):
    for i in minutes:
        chance = random.Random(i)
        x = round(20 + 4 * math.sin(i * math.tau / 30) + chance.gauss(0, 1), 2)
        y = round(2 * x + chance.gauss(0, 1) + (5 if i == 180 else 0), 2)
        fields = {"i": i, "x": x, "y": y, "counter": i * i, "running": 130 <= i < 170}
        yield dated("meter/m1", i, word=f"é{i}", **fields)
        if i in (20, 147):
            yield dated("flow/m1", i, litres=i * 10)
        if i == 171:
            yield dated("flow/m1", i, litres=0.5)


def lagging(*minutes):
    return [dated("lagging/l1", i, i=i, x=i / 2) for i in minutes]


def freezer(device, *readings, **more):
    return [dated(f"freezer/{device}", at, temp=temp, **more) for at, temp in readings]


def doors(device, *numbers):
    return [{"topic": f"in/door/{device}", "payload": {"seq": seq}} for seq in numbers]


def command(*words):
    return {"command": [*words, "--by", "operator", "--why", "a reason"]}


def protobuf(*fields):
    """Each field is its number, and an integer, text or bytes."""

    def varint(n):
        return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

    def encoded(number, value):
        if isinstance(value, int):
            return varint(number << 3) + varint(value)
        body = value.encode() if isinstance(value, str) else value
        return varint(number << 3 | 2) + varint(len(body)) + body

    return b"".join(encoded(*field) for field in fields)


def sparkplug(rest_of_topic, seq, *metrics):
    payload = protobuf(*((2, protobuf(*metric)) for metric in metrics), (3, seq))
    return {
        "topic": f"spBv1.0/dairy/{rest_of_topic}",
        "payload_base64": base64.b64encode(payload).decode(),
    }


NAME, ALIAS, TYPE, PROPERTIES, INT, LONG = 1, 2, 4, 9, 10, 11
INT16, UINT64, STRING = 2, 8, 12
IN_RPM = (PROPERTIES, protobuf((1, "engUnit"), (2, protobuf((1, STRING), (8, "rpm")))))
BD_SEQ = [(NAME, "bdSeq"), (TYPE, UINT64), (LONG, 3)]
WARM = [(0, -10), (12, -9)]

# The broker holds these whenever the daemon starts.
RETAINED = [{"topic": "in/setpoint/s1", "payload": {"target": 4}, "retain": True}]

BEFORE = [
    *lagging(10, 70, 20),
    *meters(range(150)),
    dated("burst/b1", 0, samples=list(range(1, 2201))),
    *(
        each
        for device in ("raised", "acked", "acked_later", "acked_remotely", "clearing")
        for each in freezer(device, *WARM)
    ),
    *freezer("clearing", (13, -20)),
    *freezer("cleared", *WARM, (13, -20), (20, -20)),
    *freezer("pending", (0, -10)),
    *freezer("shelved", (0, -20)),
    *freezer("inhibited", *WARM, defrost=True),
    *freezer("ajar", (0, -20), (3, -20), open=True),
    command("ack", "too_warm", "acked"),
    command("set", "limits", "m1", "margin=2"),
    command("shelve", "too_warm", "shelved", "--for", "30d"),
    command("shelve", "too_warm", "cleared", "--at", "2200-01-01T00:00Z", "--for", "4h"),
    *doors("d1", 1, 2),
    *doors("retired", 1),
    sparkplug("NBIRTH/n1", 0, BD_SEQ, [(NAME, "Level"), (ALIAS, 1), (TYPE, INT16), (INT, 5)]),
    sparkplug("DBIRTH/n1/pump", 1, [(NAME, "Speed"), (ALIAS, 2), (TYPE, INT16), IN_RPM, (INT, 9)]),
]

TAIL = [
    *meters(range(150, 155)),
    *freezer("raised_later", *WARM),
    command("ack", "too_warm", "acked_later"),
    {
        "topic": "weir/commands",
        "payload": {"command": "ack", "alert": "too_warm", "key": "acked_remotely", "by": "remote"},
    },
    *doors("d1", 3),
]
NEW_LIMITS = "device,high\nm1,1000\nnever_heard,8\n"
TAIL_WITH_NEW_LIMITS = list(meters(range(155, 160)))

AFTER = [
    *meters(range(160, 201)),
    *lagging(30, 130),
    dated("burst/b1", 1440, samples=[0]),
    *(
        each
        for device in ("raised", "acked", "acked_later", "acked_remotely", "raised_later")
        for each in freezer(device, (45, -8), (50, -20), (56, -20))
    ),
    *freezer("clearing", (19, -20)),
    *freezer("pending", (11, -10)),
    *freezer("shelved", (1, -10), (12, -10)),
    *freezer("inhibited", (40, -9)),
    *freezer("ajar", (31, -20), open=True),
    *doors("d1", 2, 4, 5),
    command("shelve", "too_warm", "cleared", "--at", "2200-01-01T00:00Z", "--for", "0"),
    command("forget", "announced", "retired"),
    {"topic": "in/setpoint/s1", "payload": {"target": 5}},
    sparkplug("DDATA/n1/pump", 2, [(ALIAS, 2), (INT, 0xFFFF)]),
    sparkplug("NDEATH/n1", 0, BD_SEQ),
]
