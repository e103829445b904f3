# Learns how each machine vibrates, and alerts on anything new. No limit is set for any of them.
# A sensor sends its latest RMS velocities, in mm/s:
#
#   plant/fan1/velocity   [2.1, 2.3, 2.0, ...]

sources:
  velocities:
    topic: plant/{machine}/velocity

pipelines:
  unusual:
    from: velocities
    ttl: 90d # What was learned outlasts a shutdown.
    steps:
      - alert:
          when: anomaly(value) > 0.9
          clear_for: 30m # An event scores high only once.
          message: "{machine} vibrates unusually, at {value} mm/s"
    to: alerts/{machine}/vibration

x-fan: &fan
  topic: plant/fan1/velocity
  payload: [2.1, 2.3, 2.0, 2.2, 2.4, 2.1, 1.9, 2.2, 2.3, 2.0, 2.1, 2.2, 2.0, 2.4, 2.1, 2.2, 1.9,
            2.3, 2.1, 2.0, 2.2, 2.1, 2.3, 2.0, 2.2]
x-crusher: &crusher
  topic: plant/crusher/velocity
  payload: [5.2, 7.9, 3.1, 6.4, 8.8, 4.0, 3.6, 7.1, 5.5, 9.0, 4.4, 6.0, 3.3, 8.1, 5.9, 4.8, 7.4,
            6.6, 3.9, 8.5, 5.0, 4.2, 7.7, 6.2, 5.6]

tests:
  - name: what is usual for a crusher is an alarm for a fan
    input:
      - {at: 0m, <<: *fan}
      - *crusher
      - {at: 5m, <<: *fan}
      - *crusher
      - {at: 10m, <<: *fan}
      - *crusher
      - {at: 15m, <<: *fan}
      - *crusher
      - {at: 20m, topic: plant/fan1/velocity, payload: [2.2, 4.5, 2.1]}
      - {at: 20m, topic: plant/crusher/velocity, payload: [6.1, 4.5, 7.0]}
    until: 1h
    expect:
      - at: 20m
        topic: alerts/fan1/vibration
        payload: {state: raised, message: "fan1 vibrates unusually, at 4.5 mm/s"}
      - {at: 50m, topic: alerts/fan1/vibration, payload: {state: cleared}}
