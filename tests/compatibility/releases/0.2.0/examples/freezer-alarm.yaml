# Raises an alarm when a freezer stays too warm, but not when its door was open for a moment.
#
#   site/kitchen/freezer1/telemetry   {"temp": -18.4}

sources:
  freezers:
    topic: site/{room}/{device}/telemetry

pipelines:
  too_warm:
    from: freezers
    steps:
      - alert:
          when: temp > -15
          for: 10m
          clear: temp < -17  # Lower than `when`, so that a reading near the limit cannot flap.
          missing: 30m       # A dead probe is as bad as a warm freezer.
          severity: critical
          message: "Check {device} in {room}: last read {temp:.1f} °C"
    to: alerts/{room}/{device}/too_warm

tests:
  - name: an open door raises nothing
    input:
      - {at: 0m, topic: site/kitchen/f1/telemetry, payload: {temp: -9}}
      - {at: 4m, topic: site/kitchen/f1/telemetry, payload: {temp: -18}}
    until: 20m
    expect: []

  - name: a warm freezer raises once, and clears only when well below the limit
    input:
      - {at: 0m, topic: site/kitchen/f1/telemetry, payload: {temp: -14}}
      - {at: 5m, topic: site/kitchen/f1/telemetry, payload: {temp: -12.5}}
      - {at: 20m, topic: site/kitchen/f1/telemetry, payload: {temp: -16}}
      - {at: 25m, topic: site/kitchen/f1/telemetry, payload: {temp: -18}}
    expect:
      - at: 10m
        topic: alerts/kitchen/f1/too_warm
        payload:
          state: raised
          severity: critical
          message: "Check f1 in kitchen: last read -12.5 °C"
      - {at: 25m, topic: alerts/kitchen/f1/too_warm, payload: {state: cleared}}

  - name: a probe that sends only nan raises too
    input:
      - {at: 0m, topic: site/kitchen/f1/telemetry, payload: {temp: -19}}
      - {at: 20m, topic: site/kitchen/f1/telemetry, payload: '{"temp": nan}'}
    until: 1h
    expect:
      - {at: 30m, topic: alerts/kitchen/f1/too_warm, payload: {state: raised, reason: no_data}}
