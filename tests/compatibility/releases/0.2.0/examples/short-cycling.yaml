# A compressor that starts too often wears out. This reports each run, and raises an alert at the
# fourth start within half an hour. The alert clears by itself as old starts leave the window.
#
#   plant/compressor1/running   ON

sources:
  compressors:
    topic: plant/{unit}/running

pipelines:
  runs:
    from: compressors
    steps:
      - aggregate:
          window: {while: bool(value)}
          fields:
            seconds: window_end - window_start
    to: reports/{unit}/run

  short_cycling:
    from: compressors
    steps:
      - where: changed(bool(value)) and bool(value)  # A repeated ON is no start.
      - aggregate:
          window: {size: 30m, every: record}
          fields:
            starts: count()
      - alert:
          when: starts >= 4
          message: "{unit} started {starts} times in half an hour"
    to: alerts/{unit}/short_cycling

tests:
  - name: raises at the fourth start, and clears when the first is half an hour old
    input:
      - {at: 0m, topic: plant/c1/running, payload: "ON"}
      - {at: 1m, topic: plant/c1/running, payload: "ON"}
      - {at: 2m, topic: plant/c1/running, payload: "OFF"}
      - {at: 5m, topic: plant/c1/running, payload: "ON"}
      - {at: 6m, topic: plant/c1/running, payload: "OFF"}
      - {at: 10m, topic: plant/c1/running, payload: "ON"}
      - {at: 11m, topic: plant/c1/running, payload: "OFF"}
      - {at: 15m, topic: plant/c1/running, payload: "ON"}
    until: 1h
    expect:
      - {at: 2m, topic: reports/c1/run, payload: {seconds: 120}}
      - {at: 6m, topic: reports/c1/run, payload: {seconds: 60}}
      - {at: 11m, topic: reports/c1/run, payload: {seconds: 60}}
      - at: 15m
        topic: alerts/c1/short_cycling
        payload: {state: raised, message: c1 started 4 times in half an hour}
      - {at: 30m, topic: alerts/c1/short_cycling, payload: {state: cleared}}
