# Watches a pump through the Tasmota plug that powers it: running dry, and starting too often.
#
#   tele/well/SENSOR   {"ENERGY": {"Power": 740, "Voltage": 231}}

sources:
  plugs:
    topic: tele/{pump}/SENSOR
    fields:
      watts: ENERGY.Power

pipelines:
  # A pump with no water to lift draws far less than usual.
  dry_running:
    from: plugs
    steps:
      - alert:
          when: watts between 50 and 400
          for: 30s
          severity: critical
          message: "{pump} draws only {watts} W"
    to: alerts/{pump}/dry_running

  # Many starts mean a leak, or a pressure tank that has lost its air.
  short_cycling:
    from: plugs
    steps:
      - set:
          started: watts > 50 and prev(watts) <= 50
      - aggregate:
          window: {size: 15m, every: 1m}
          fields:
            starts: count() filter (where started)
      - alert:
          when: starts >= 3
          message: "{pump} started {starts} times in 15 minutes"
    to: alerts/{pump}/short_cycling

tests:
  - name: the well runs dry
    input:
      - {at: 0s, topic: tele/well/SENSOR, payload: {ENERGY: {Power: 740}}}
      - {at: 10s, topic: tele/well/SENSOR, payload: {ENERGY: {Power: 310}}}
      - {at: 2m, topic: tele/well/SENSOR, payload: {ENERGY: {Power: 0}}}
    expect:
      - {at: 40s, topic: alerts/well/dry_running, payload: {message: well draws only 310 W}}
      - {at: 2m, topic: alerts/well/dry_running, payload: {state: cleared}}

  - name: three starts in a quarter of an hour
    input:
      - {at: 0s, topic: tele/well/SENSOR, payload: {ENERGY: {Power: 0}}}
      - {at: 1m10s, topic: tele/well/SENSOR, payload: {ENERGY: {Power: 740}}}
      - {at: 2m, topic: tele/well/SENSOR, payload: {ENERGY: {Power: 0}}}
      - {at: 4m10s, topic: tele/well/SENSOR, payload: {ENERGY: {Power: 740}}}
      - {at: 5m, topic: tele/well/SENSOR, payload: {ENERGY: {Power: 0}}}
      - {at: 7m10s, topic: tele/well/SENSOR, payload: {ENERGY: {Power: 740}}}
      - {at: 8m, topic: tele/well/SENSOR, payload: {ENERGY: {Power: 0}}}
    until: 1h
    expect:
      - {at: 8m, topic: alerts/well/short_cycling, payload: {state: raised, data: {starts: 3}}}
      - {at: 17m, topic: alerts/well/short_cycling, payload: {state: cleared}}
