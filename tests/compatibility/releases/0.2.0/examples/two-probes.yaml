# Two probes side by side should read alike. When they do not, one is faulty or something is
# happening right beside it.
#
#   room/store/probe/main    {"temperature": 21.4, "humidity": 44}
#   room/store/probe/spare   {"temperature": 21.6, "humidity": 45}

sources:
  main: {topic: "room/{room}/probe/main"}
  spare: {topic: "room/{room}/probe/spare"}

pipelines:
  probes_disagree:
    from: main
    steps:
      # Both report every 5 seconds.
      - join: {with: spare, within: 2.5s}
      - select:
          degrees: abs(temperature - spare.temperature)
          points: abs(humidity - spare.humidity)
      - alert:
          when: degrees > 2 or points > 8
          for: 10s
          clear: degrees < 1 and points < 5
          missing: 5m
          message: "the probes in {room} differ by {degrees:.1f} °C and {points:.0f} % humidity"
    to: alerts/{room}/probes

tests:
  - name: one probe runs away, and comes back
    input:
      - {at: 0s, topic: room/store/probe/main, payload: {temperature: 21.4, humidity: 44}}
      - {at: 1s, topic: room/store/probe/spare, payload: {temperature: 21.6, humidity: 45}}
      - {at: 5s, topic: room/store/probe/main, payload: {temperature: 26.6, humidity: 44}}
      - {at: 6s, topic: room/store/probe/spare, payload: {temperature: 21.6, humidity: 45}}
      - {at: 1m, topic: room/store/probe/spare, payload: {temperature: 21.6, humidity: 45}}
      - {at: 1m2s, topic: room/store/probe/main, payload: {temperature: 21.9, humidity: 44}}
    expect:
      - at: 16s
        topic: alerts/store/probes
        payload: {message: the probes in store differ by 5.0 °C and 1 % humidity}
      - {at: 1m2s, topic: alerts/store/probes, payload: {state: cleared}}

  - name: one probe falls silent, so there are no pairs
    input:
      - {at: 0s, topic: room/store/probe/main, payload: {temperature: 21.4, humidity: 44}}
      - {at: 1s, topic: room/store/probe/spare, payload: {temperature: 21.6, humidity: 45}}
      - {at: 4m, topic: room/store/probe/main, payload: {temperature: 21.4, humidity: 44}}
    until: 10m
    expect:
      - {at: 5m1s, topic: alerts/store/probes, payload: {state: raised, reason: no_data}}
