# The Things Stack: a reefer that warms up or goes quiet, and the frames lost on the air.
#
#   v3/coldchain@ttn/devices/reefer-07/up
#   {"received_at": "2026-03-10T08:15:00.318274551Z",
#    "uplink_message": {"f_cnt": 418, "decoded_payload": {"temp_c": -18.5}}}
#
# `decoded_payload` needs a payload formatter. The server keeps nothing while Weir is away.

brokers:
  things:
    url: ${TTS_URL:-mqtt://localhost:1883}
    username: ${TTS_APPLICATION:-coldchain@ttn}
    password: ${TTS_API_KEY:-none}
    version: 3.1.1
  local:
    url: mqtt://localhost:1883

sources:
  uplinks:
    topic: v3/{application}/devices/{device}/up
    qos: 0
    by: device
    time: received_at
    fields:
      temp: uplink_message.decoded_payload.temp_c
      frame: coalesce(uplink_message.f_cnt, 0)  # A zero is left out of the message.

pipelines:
  too_warm:
    from: uplinks
    steps:
      - alert: {when: temp > -15, missing: 1h}
    to: {topic: "alerts/{device}/too_warm", broker: local}

  lost_frames:
    from: uplinks
    steps:
      - select: {lost: frame - prev(frame) - 1}
      - where: lost > 0  # The count starts again when a device rejoins.
    to: {topic: "radio/{device}/lost", broker: local}

tests:
  - name: the first frame has no count, and the next two are lost
    input:
      - at: 0m
        topic: v3/coldchain@ttn/devices/reefer-07/up
        payload:
          received_at: "2026-01-01T00:00:00.000000551Z"
          uplink_message: {decoded_payload: {temp_c: -18.5}}
      - at: 30m
        topic: v3/coldchain@ttn/devices/reefer-07/up
        payload:
          received_at: "2026-01-01T00:30:00.000000120Z"
          uplink_message: {f_cnt: 3, decoded_payload: {temp_c: -11}}
    expect:
      - {topic: radio/reefer-07/lost, payload: {lost: 2}}
      - {topic: alerts/reefer-07/too_warm, payload: {state: raised, time: "2026-01-01T00:30:00Z"}}
