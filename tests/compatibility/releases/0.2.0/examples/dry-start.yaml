# A pump that is switched on, and gives no flow within 30 seconds, has started dry.
#
#   pump/well/state   ON
#   pump/well/flow    12.5

sources:
  switches: {topic: "pump/{pump}/state"}
  flow: {topic: "pump/{pump}/flow"}

pipelines:
  dry_start:
    from: [switches, flow]
    steps:
      - set:
          switched: if($source = 'switches', value, null)
      - pattern:
          match: started no(settled, 30s)
          define:
            # A switch that repeats its state has not started again.
            started: changed(switched) and switched = 'ON'
            settled: ($source = 'flow' and value >= 5) or switched = 'OFF'
          fields:
            started_at: started.$time
      # A match is an event and has no end of its own, so the alert clears by time.
      - alert:
          when: true
          clear_after: 10m
          severity: critical
          message: "{pump} has run for 30 seconds with no flow"
    to: alerts/{pump}/dry_start

tests:
  - name: only a trickle comes
    input:
      - {at: 0s, topic: pump/well/state, payload: "ON"}
      - {at: 12s, topic: pump/well/flow, payload: "0.4"}
      - {at: 20s, topic: pump/well/state, payload: "ON"}
    until: 1h
    expect:
      - {at: 30s, topic: alerts/well/dry_start, payload: {state: raised}}
      - {at: 10m30s, topic: alerts/well/dry_start, payload: {state: cleared, reason: expired}}

  - name: the water comes, or the pump is stopped in time
    input:
      - {at: 0s, topic: pump/well/state, payload: "ON"}
      - {at: 0s, topic: pump/sump/state, payload: "ON"}
      - {at: 25s, topic: pump/sump/state, payload: "OFF"}
      - {at: 29s, topic: pump/well/flow, payload: "12.5"}
    until: 1h
    expect: []
