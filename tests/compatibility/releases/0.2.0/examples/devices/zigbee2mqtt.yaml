# Zigbee2MQTT: a freezer that warms up, a door left open, and a sensor that goes quiet.
#
#   zigbee2mqtt/kitchen/freezer   {"temperature": -18.4, "battery": 87, "last_seen": "2026-..."}
#
# Set `advanced.last_seen: ISO_8601` in Zigbee2MQTT. The bridge sends every device's cached state
# when it starts, and only `last_seen` tells that from a sign of life.

sources:
  zigbee:
    topic: zigbee2mqtt/{device...}  # A device's name may hold slashes.
    exclude:
      - zigbee2mqtt/bridge/#
      - zigbee2mqtt/{device...}/availability
      - zigbee2mqtt/{device...}/set
      - zigbee2mqtt/{device...}/set/+
      - zigbee2mqtt/{device...}/get
      - zigbee2mqtt/{device...}/get/+
    retained: skip

pipelines:
  heard:
    from: zigbee
    steps:
      - where: last_seen is null or $arrival - time(last_seen) < 5m

  too_warm:
    from: heard
    steps:
      - where: device like '%freezer%'
      - alert: {when: temperature > -15, clear: temperature < -17, for: 10m}
    to: alerts/{device...}/too_warm

  door_open:
    from: heard
    steps:
      - alert: {when: not contact, for: 5m}  # `contact` is true while the door is shut.
    to: alerts/{device...}/door_open

  silent:
    from: heard
    steps:
      - alert: {missing: 2h}  # The bridge itself waits 25 hours for a battery device.
    to: alerts/{device...}/silent

tests:
  - name: a warm freezer and an open door, but nothing for the bridge or a command
    input:
      - {at: 0m, topic: zigbee2mqtt/kitchen/freezer, payload: {temperature: -12}}
      - {at: 0m, topic: zigbee2mqtt/kitchen/freezer/set, payload: {temperature: -20}}
      - {at: 0m, topic: zigbee2mqtt/bridge/info, payload: {contact: false}}
      - {at: 1m, topic: zigbee2mqtt/gate, payload: {contact: false}}
    until: 20m
    expect:
      - {at: 10m, topic: alerts/kitchen/freezer/too_warm, payload: {state: raised}}
      - {at: 6m, topic: alerts/gate/door_open, payload: {state: raised}}

  - name: cached state after a restart of the bridge is no sign of life
    input:
      - {at: 0h, topic: zigbee2mqtt/hall, payload: {last_seen: "2026-01-01T00:00:00.000Z"}}
      - {at: 1h, topic: zigbee2mqtt/hall, payload: {last_seen: "2026-01-01T00:00:00.000Z"}}
    until: 4h
    expect:
      - {at: 2h, topic: alerts/hall/silent, payload: {state: raised, reason: no_data}}
