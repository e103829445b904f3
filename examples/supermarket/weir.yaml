# A supermarket: 40 cases and 3 cold rooms on two compressor packs, and the plant room's fan.
#
#   store/chill/c01   {"temp": 4.5, "defrost": false}, and for a cold room also "door": "open"
#   plant/compressors {"temp": 27}
include: tests.yaml
brokers:
  main: {url: "mqtt://localhost", command_topic: weir/commands}
sources:
  probes: {topic: "store/{pack}/{device}"}
  plant: {topic: "plant/{room}"}
tables:
  units:
    file: units.csv
    key: [pack, device]
    columns:
      high: {type: number, min: -30, max: 15, unit: °C, editable: true}
      wait: {type: duration, default: 20m, editable: true}
  work: {file: work.csv, key: job}
schedules:
  open_hours: {timezone: Europe/Berlin, times: [mon-sat 07:00-20:00], except: [2026-12-25..2026-12-26]}
  maintenance: {timezone: Europe/Berlin, table: work}

pipelines:
  cooling:
    from: probes
    steps:
      - lookup: units
      - alert:
          - {name: defrosting, when: defrost, clear_for: 20m, internal: true}
          - {name: long_defrost, when: defrost, for: 1h, unless: maintenance, message: "{units.name}"}
          - {name: silent, missing: 1h, watch: units, unless: maintenance, message: "{units.name}"}
          - name: too_warm
            levels:
              - {severity: warning, when: temp > units.high, clear: temp < units.high - 1, for: units.wait}
              - {severity: critical, when: temp > units.high + 5, for: units.wait}
            unless: [defrosting, maintenance]
            message: "{units.name} is at {temp:.1f} °C"
          - name: door_open
            when: door = 'open'
            for: if(during('open_hours'), 30m, 2m)
            unless: maintenance
            message: "{units.name}"
  fan:
    from: plant
    steps:
      - switch: {on_when: temp > 30, off_when: temp < 26, min_on: 5m, stale: 1h, fallback: "on", watch: [compressors]}
    to: {topic: "fan/{room}/set", payload: "{state}"}

contacts:
  store: phone/store
  on_call: phone/on_call
  manager: phone/manager
notify:
  refrigeration:
    group: {by: [alert, pack], wait: 1m}
    to:
      - {contact: store, during: open_hours}
      - {contact: on_call, except: open_hours}
      - {contact: manager, after: 20m, where: severity = 'critical'}
    repeat: 4h
