# Hourly figures from loggers that store readings while out of coverage and send them in batches.
# Each reading counts in the hour when it was taken, not the hour when it arrived.
#
#   trucks/reefer7/readings   {"readings": [{"ts": "2026-01-01T00:10:00Z", "temp": 3.5}, ...]}

sources:
  loggers:
    topic: trucks/{truck}/readings
    each: readings
    time: ts
    dedupe: ts  # A logger sends a batch again if it misses the acknowledgement.

pipelines:
  hourly:
    from: loggers
    delay: 1m  # For readings that overtake each other.
    steps:
      - aggregate:
          window: 1h
          lateness: 1d  # For a logger that sends its live readings before its backlog.
          fields:
            warmest: max(temp)
            readings: count()
    to: reports/{truck}/hourly

tests:
  - name: a backlog revises the hour that was reported, and fills the next
    input:
      - at: 10m
        topic: trucks/r7/readings
        payload: {readings: [{ts: "2026-01-01T00:10:00Z", temp: 3}]}
      - at: 2h30m
        topic: trucks/r7/readings
        payload:
          readings:
            - {ts: "2026-01-01T00:40:00Z", temp: 9}
            - {ts: "2026-01-01T01:20:00Z", temp: 6}
            - {ts: "2026-01-01T02:30:00Z", temp: 4}
    until: 2h45m
    expect:
      - topic: reports/r7/hourly
        payload: {window_start: "2026-01-01T00:00:00Z", warmest: 3, revision: null}
      - topic: reports/r7/hourly
        payload: {window_start: "2026-01-01T00:00:00Z", warmest: 9, readings: 2, revision: 1}
      - topic: reports/r7/hourly
        payload: {window_start: "2026-01-01T01:00:00Z", warmest: 6, readings: 1}

  - name: a batch sent twice counts once
    input:
      - at: 10m
        topic: trucks/r7/readings
        payload: &batch {readings: [{ts: "2026-01-01T00:10:00Z", temp: 3}]}
      - {at: 11m, topic: trucks/r7/readings, payload: *batch}
    expect:
      - {topic: reports/r7/hourly, payload: {readings: 1}}
