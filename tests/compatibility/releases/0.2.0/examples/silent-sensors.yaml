# Tells when a Zigbee2MQTT device has gone quiet, or its battery is nearly flat.
#
#   zigbee2mqtt/cellar/leak   {"water_leak": false, "battery": 87, "linkquality": 96}

sources:
  zigbee:
    topic: zigbee2mqtt/{device...}  # A device's name may hold slashes.
    exclude:
      - zigbee2mqtt/bridge/#
      - zigbee2mqtt/{device...}/availability
      - zigbee2mqtt/{device...}/set
      - zigbee2mqtt/{device...}/get
    retained: skip  # A stored message is no sign of life.

pipelines:
  silent:
    from: zigbee
    steps:
      - alert:
          missing: 2h
          watch: [cellar/leak]  # Missed even if it is never heard at all.
          message: "Nothing from {device} for two hours"
    to: alerts/{device...}/silent

  low_battery:
    from: zigbee
    steps:
      - alert:
          when: battery < 15
          clear: battery > 50
          severity: info
    to: alerts/{device...}/low_battery

tests:
  - name: a device goes quiet and comes back
    input:
      - {at: 0h, topic: zigbee2mqtt/cellar/leak, payload: {battery: 80}}
      - {at: 1h, topic: zigbee2mqtt/cellar/leak/availability, payload: {state: offline}}
      - {at: 3h, topic: zigbee2mqtt/cellar/leak, payload: {battery: 80}}
    until: 4h
    expect:
      - {at: 2h, topic: alerts/cellar/leak/silent, payload: {state: raised, reason: no_data}}
      - {at: 3h, topic: alerts/cellar/leak/silent, payload: {state: cleared}}

  - name: a watched device that never speaks is missed
    input:
      - {at: 1h, topic: zigbee2mqtt/hall, payload: {battery: 9}}
    until: 2h30m
    expect:
      - {at: 1h, topic: alerts/hall/low_battery, payload: {state: raised, severity: info}}
      - {at: 2h, topic: alerts/cellar/leak/silent, payload: {state: raised}}
