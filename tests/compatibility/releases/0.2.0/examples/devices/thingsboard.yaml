# ThingsBoard's gateway protocol: batches of readings, with the devices' names as keys.
#
#   v1/gateway/telemetry   {"Cold room 1": [{"ts": 1773130440000, "values": {"t": 3.9}}, ...], ...}
#
# Point the gateway at a broker of your own: ThingsBoard itself passes no telemetry on.

sources:
  rooms:
    topic: v1/gateway/telemetry
    each: [$, value]  # Each device, and then each of its readings.
    by: {device: key}
    fields:
      temp: coalesce(values.t, t)  # A reading without `ts` may also lack `values`.
    time: coalesce(ts, $arrival)

pipelines:
  highs:
    from: rooms
    steps:
      - aggregate: {window: 5m, lateness: 10m, fields: {highest: max(temp), readings: count(temp)}}
    to: rooms/{device}/highest

  too_warm:
    from: rooms
    steps:
      - alert: {when: temp > 8}
    to: alerts/{device}/too_warm

tests:
  - name: a batch is sorted by time, and a reading without one has its arrival
    input:
      - at: 7m
        topic: v1/gateway/telemetry
        payload:
          Cold room 1:
            - {ts: 1767225960000, values: {t: 9, door: true}}
            - {ts: 1767225660000, values: {t: 3.9}}
            - {ts: 1767225720000, values: {t: 4.1}}
          Cold room 2: [{values: {t: 5}}, {t: 6}]
    expect:
      - {topic: alerts/Cold room 1/too_warm, payload: {time: "2026-01-01T00:06:00Z"}}
      - {topic: rooms/Cold room 1/highest, payload: {highest: 4.1, readings: 2}}
      - {topic: rooms/Cold room 1/highest, payload: {highest: 9, readings: 1}}
      - topic: rooms/Cold room 2/highest
        payload: {highest: 6, readings: 2, window_start: "2026-01-01T00:05:00Z"}
