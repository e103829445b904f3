# ESPHome: a flow that gets too hot, a probe that fails, and a node that drops off.
#
#   boiler/sensor/flow_temp/state   58.3      (`nan` if the reading failed)
#   boiler/status                   offline
#
# The node needs the `mqtt:` component; by default it speaks only its native API.

sources:
  sensors:
    topic: "{node}/sensor/{sensor}/state"
    retained: skip  # States are retained and carry no time, so a stored one may be weeks old.
  nodes:
    topic: "{node}/status"

pipelines:
  too_hot:
    from: sensors
    steps:
      - where: sensor like '%_temp'
      - alert:
          when: value > 80
          clear: value < 70
          missing: 10m  # `nan` is no reading, so this also tells of a broken probe.
    to: alerts/{node}/{sensor}/too_hot

  offline:
    from: nodes
    steps:
      - alert: {when: value = 'offline', for: 2m}
    to: alerts/{node}/offline

tests:
  - name: a failed reading does not clear the alert
    input:
      - {at: 0m, topic: boiler/sensor/flow_temp/state, payload: 84.5}
      - {at: 1m, topic: boiler/sensor/flow_temp/state, payload: nan}
      - {at: 2m, topic: boiler/sensor/flow_temp/state, payload: 61}
    expect:
      - {at: 0m, topic: alerts/boiler/flow_temp/too_hot, payload: {state: raised}}
      - {at: 2m, topic: alerts/boiler/flow_temp/too_hot, payload: {state: cleared}}

  - name: a probe that only fails is missed, and a stored state is not believed
    input:
      - {at: 0m, topic: boiler/sensor/tank_temp/state, payload: 95, retain: true}
      - {at: 0m, topic: boiler/sensor/flow_temp/state, payload: 58.3}
      - {at: 5m, topic: boiler/sensor/flow_temp/state, payload: nan}
      - {at: 6m, topic: shed/status, payload: offline, retain: true}
    until: 12m
    expect:
      - {at: 10m, topic: alerts/boiler/flow_temp/too_hot, payload: {reason: no_data}}
      - {at: 8m, topic: alerts/shed/offline, payload: {state: raised}}
