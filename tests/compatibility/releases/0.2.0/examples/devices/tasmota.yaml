# Tasmota: a probe that gets too warm, the energy used each hour, and a plug that drops off.
#
#   tele/cellar/SENSOR   {"Time": "2026-03-10T09:15:00", "DS18B20-1": {"Temperature": 4.6},
#                         "ENERGY": {"Total": 412.337, "Power": 83}, "TempUnit": "C"}
#   tele/cellar/LWT      Online
#
# `Time` has no zone, and is in 1970 until the device reaches a time server, so this runs on arrival.

sources:
  sensors:
    topic: tele/{device}/SENSOR
    fields:
      # A lone probe has no number. The backticks keep `-1` from being a subtraction.
      reading: "coalesce(`DS18B20-1`.Temperature, DS18B20.Temperature)"
      temp: if(TempUnit = 'F', (reading - 32) / 1.8, reading)
  wills:
    topic: tele/{device}/LWT

pipelines:
  too_warm:
    from: sensors
    steps:
      - alert: {when: temp > 8, for: 10m}
    to: alerts/{device}/too_warm

  energy:
    from: sensors
    steps:
      - where: ENERGY.Total is not null
      - aggregate:
          window: 1h
          fields:
            kwh: increase(ENERGY.Total)  # `Total` can fall back after a power cut.
    to: energy/{device}

  offline:
    from: wills
    steps:
      - alert: {when: value = 'Offline', for: 2m}
    to: alerts/{device}/offline

tests:
  - name: either name of the probe, in either unit
    input:
      - {at: 0m, topic: tele/a/SENSOR, payload: {DS18B20-1: {Temperature: 9}, TempUnit: C}}
      - {at: 0m, topic: tele/b/SENSOR, payload: {DS18B20: {Temperature: 41}, TempUnit: F}}
      - {at: 0m, topic: tele/c/SENSOR, payload: {DS18B20: {Temperature: 50}, TempUnit: F}}
    until: 15m
    expect:
      - {at: 10m, topic: alerts/a/too_warm, payload: {state: raised}}
      - {at: 10m, topic: alerts/c/too_warm, payload: {data: {temp: 10}}}

  - name: a total that falls back after a power cut is no negative use
    input:
      - {at: 0m, topic: tele/a/SENSOR, payload: {ENERGY: {Total: 412}}}
      - {at: 5m, topic: tele/a/SENSOR, payload: {ENERGY: {Total: 412.5}}}
      - {at: 10m, topic: tele/a/SENSOR, payload: {ENERGY: {Total: 411}}}
      - {at: 15m, topic: tele/a/SENSOR, payload: {ENERGY: {Total: 411.25}}}
    expect:
      - {topic: energy/a, payload: {kwh: 0.75}}

  - name: a restart is no outage
    input:
      - {at: 0s, topic: tele/a/LWT, payload: Offline}
      - {at: 20s, topic: tele/a/LWT, payload: Online}
      - {at: 1m, topic: tele/a/LWT, payload: Offline}
    until: 5m
    expect:
      - {at: 3m, topic: alerts/a/offline, payload: {state: raised}}
