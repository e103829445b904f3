# ChirpStack 4: a tank that runs low, and a battery that does.
#
#   application/5b1e0c52/device/00aa11bb22cc33dd/event/up
#   {"deduplicationId": "c7d1a9e0", "time": "2026-03-10T08:15:00.204+00:00",
#    "deviceInfo": {"deviceName": "tank-3"}, "object": {"level_mm": 1234.0}}
#
# `object` needs a codec in the device's profile, and the integration must send JSON.

sources:
  uplinks:
    topic: application/+/device/+/event/up
    by: {device: deviceInfo.deviceName}
    time: time
    dedupe: deduplicationId
  statuses:
    topic: application/+/device/+/event/status
    by: {device: deviceInfo.deviceName}

pipelines:
  tank_low:
    from: uplinks
    steps:
      - alert: {when: object.level_mm < 300, clear: object.level_mm > 500, missing: 3h}
    to: alerts/{device}/tank_low

  battery_low:
    from: statuses
    steps:
      - set:
          # A device that cannot tell its level reports 0.
          battery: if(batteryLevelUnavailable or externalPowerSource, null, batteryLevel)
      - alert: {when: battery < 15, severity: info}
    to: alerts/{device}/battery_low

tests:
  - name: an old uplink that comes again does not clear the alert
    input:
      - at: 0m
        topic: application/1/device/aa/event/up
        payload: &full
          deduplicationId: u1
          time: "2026-01-01T00:00:00+00:00"
          deviceInfo: {deviceName: tank-3}
          object: {level_mm: 1234.0}
      - at: 5m
        topic: application/1/device/aa/event/up
        payload:
          <<: *full
          deduplicationId: u2
          time: "2026-01-01T00:05:00+00:00"
          object: {level_mm: 250.0}
      - {at: 6m, topic: application/1/device/aa/event/up, payload: *full}
    expect:
      - {at: 5m, topic: alerts/tank-3/tank_low, payload: {state: raised}}

  - name: an unknown battery level is not a flat one
    input:
      - topic: application/1/device/aa/event/status
        payload: {deviceInfo: {deviceName: a}, batteryLevelUnavailable: true, batteryLevel: 0}
      - topic: application/1/device/bb/event/status
        payload: {deviceInfo: {deviceName: b}, batteryLevelUnavailable: false, batteryLevel: 9}
    expect:
      - {topic: alerts/b/battery_low, payload: {state: raised}}
