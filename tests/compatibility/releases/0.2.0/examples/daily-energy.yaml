# The kWh that each meter counted on each local day, from its running total. Days on which the
# clocks change have 23 or 25 hours, and a meter that glitches or is reset still adds up right.
#
#   meters/workshop/total   8120.4

sources:
  meters:
    topic: meters/{meter}/total

pipelines:
  daily:
    from: meters
    steps:
      - aggregate:
          window: {calendar: day, timezone: Europe/Berlin}
          fields:
            kwh: round(increase(value, 0.02), 3)  # 0.02 kWh a second is 72 kW: more is a glitch.
    to: reports/{meter}/daily

tests:
  - name: a day ends at local midnight, also the one of 25 hours
    start: "2026-10-24T22:00:00Z"
    input:
      - {at: 10m, topic: meters/workshop/total, payload: "500"}
      - {at: 24h30m, topic: meters/workshop/total, payload: "512.5"}
      - {at: 26h, topic: meters/workshop/total, payload: "513"}
    until: 50h
    expect:
      - at: 25h
        topic: reports/workshop/daily
        payload: {window_end: "2026-10-25T23:00:00Z", kwh: 12.5}
      - {at: 49h, topic: reports/workshop/daily, payload: {kwh: 0.5}}

  - name: a zero at boot is ignored, and a real reset counts from zero
    input:
      - {at: 1h, topic: meters/workshop/total, payload: "500"}
      - {at: 2h, topic: meters/workshop/total, payload: "0"}
      - {at: 3h, topic: meters/workshop/total, payload: "504"}
      - {at: 4h, topic: meters/workshop/total, payload: "1"}
      - {at: 5h, topic: meters/workshop/total, payload: "3"}
    expect:
      - {topic: reports/workshop/daily, payload: {kwh: 7}}
