# rtl_433: your own thermometers among the neighbours', as a mean for each 10 minutes.
#
#   rtl_433/gateway/events   {"time": "2026-03-10 09:15:00", "model": "Example-TH1", "id": 173,
#                             "channel": 2, "temperature_C": 3.8}
#
# `id` changes with the battery, so a sensor goes by its model and channel. `time` has no zone.

tables:
  mine:
    key: [model, channel]
    rows:
      - {model: Example-TH1, channel: 2, place: cellar}
      - {model: Example-F007, channel: A, place: shed}

sources:
  radio:
    topic: rtl_433/+/events
    by: []
    fields:
      temp: coalesce(temperature_C, (temperature_F - 32) / 1.8)
    # A sensor sends each reading several times in a burst.
    dedupe: concat(model, '/', id, '/', temp)
    dedupe_within: 3s

pipelines:
  own:  # Before anything is kept for each sensor, since passing tyres never end.
    from: radio
    steps:
      - lookup: {table: mine, unmatched: drop}

  means:
    from: own
    by: {place: mine.place}
    steps:
      - aggregate: {window: 10m, fields: {temp: avg(temp), readings: count()}}
    to: climate/{place}

  silent:
    from: own
    by: {place: mine.place}
    steps:
      - alert: {missing: 30m}
    to: alerts/{place}/silent

tests:
  - name: a burst counts once, a new id is the same sensor, and strangers are left out
    input:
      - at: 0s
        topic: rtl_433/gateway/events
        payload: &cellar {model: Example-TH1, id: 173, channel: 2, temperature_C: 4}
      - {at: 1s, topic: rtl_433/gateway/events, payload: *cellar}
      - {at: 1m, topic: rtl_433/gateway/events, payload: {<<: *cellar, id: 9, temperature_C: 6}}
      - {at: 2m, topic: rtl_433/gateway/events, payload: {model: Tyre, id: f3, temperature_C: 30}}
      - at: 3m
        topic: rtl_433/gateway/events
        payload: {model: Example-F007, id: 5, channel: A, temperature_F: 50}
    until: 32m
    expect:
      - {topic: climate/cellar, payload: {temp: 5, readings: 2}}
      - {topic: climate/shed, payload: {temp: 10, readings: 1}}
      - {at: 31m, topic: alerts/cellar/silent, payload: {state: raised}}
