# What `./dev demo` runs. Its times are seconds where a real site would use minutes.
sources:
  freezers:
    topic: site/{room}/{device}/telemetry

pipelines:
  too_warm:
    from: freezers
    steps:
      - aggregate:
          window: {size: 3s, every: 1s}
          fields:
            avg_temp: avg(temp)
      - alert:
          when: avg_temp > -15
          clear: avg_temp < -17
          for: 2s
          severity: critical
          message: "{device} averages {avg_temp:.1f} °C"
    to: alerts/{room}/{device}/too_warm

  silent:
    from: freezers
    steps:
      - alert:
          missing: 4s
          message: "{device} should report every 4 s"
    to: alerts/{room}/{device}/silent

contacts:
  cook: phone/cook
  manager: phone/manager

notify:
  freezers:
    alerts: [too_warm, silent]
    group: {by: [room], wait: 2s, every: 4s}
    chatter: 0
    to: [cook, {contact: manager, after: 5s, where: severity = 'critical'}]

tests:
  - name: a warm freezer raises an alert, and so does its silence; then the manager is told
    input:
      - {at: 0s, topic: site/kitchen/f1/telemetry, payload: {temp: -10}}
      - {at: 2s, topic: site/kitchen/f1/telemetry, payload: {temp: -12}}
    until: 10s
    expect:
      - {at: 3s, topic: alerts/kitchen/f1/too_warm, payload: {state: raised}}
      - {at: 6s, topic: alerts/kitchen/f1/silent, payload: {state: raised, reason: no_data}}
      - {at: 5s, topic: phone/cook, payload: {new: [{alert: too_warm}]}}
      - {at: 9s, topic: phone/cook, payload: {new: [{alert: silent}]}}
      - {at: 10s, topic: phone/manager, payload: {new: [{alert: too_warm}]}}
