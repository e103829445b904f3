# The tests of weir.yaml. Most end within the hour, after which every other unit would be silent.
x-monday: &monday "2026-03-02T10:00:00+01:00"
x-fan-fails-safe: &fan_fails_safe {at: 1h, topic: fan/compressors/set, payload: "on"}

tests:
  - name: cases that warm together are one message, which hides no failure on the other pack
    start: *monday
    input:
      - {at: 0s, topic: store/chill/c01, payload: {temp: 7}}
      - {at: 3s, topic: store/chill/c02, payload: {temp: 7}}
      - {at: 6s, topic: store/chill/c03, payload: {temp: 7}}
      - {at: 9s, topic: store/chill/c04, payload: {temp: 7}}
      - {at: 12s, topic: store/chill/c05, payload: {temp: 7}}
      - {at: 15s, topic: store/chill/c06, payload: {temp: 7}}
      - {at: 18s, topic: store/chill/c07, payload: {temp: 7}}
      - {at: 21s, topic: store/chill/c08, payload: {temp: 7}}
      - {at: 2m, topic: store/frost/c27, payload: {temp: -13}}
    until: 30m
    expect:
      - {at: 21m, topic: phone/store, payload: {group: {pack: chill}, new_count: 8}}
      - {at: 23m, topic: phone/store, payload: {group: {pack: frost}, new_count: 1}}

  - name: all 43 units are expected, and the fan runs if its probe never reports
    start: *monday
    until: 2h
    expect:
      - *fan_fails_safe
      - {at: 61m, topic: phone/store, payload: {group: {alert: silent, pack: chill}, new_count: 28}}
      - {at: 61m, topic: phone/store, payload: {group: {alert: silent, pack: frost}, new_count: 15}}

  - name: a defrost wakes nobody, but a case that stays warm after it does
    start: *monday
    input:
      - {at: 0m, topic: store/frost/c27, payload: {temp: -12, defrost: true}}
      - {at: 0m, topic: store/frost/c28, payload: {temp: -12, defrost: true}}
      - {at: 25m, topic: store/frost/c27, payload: {temp: -11, defrost: false}}
      - {at: 25m, topic: store/frost/c28, payload: {temp: -11, defrost: false}}
      - {at: 40m, topic: store/frost/c27, payload: {temp: -19, defrost: false}}
    until: 55m
    expect:
      - {at: 46m, topic: phone/store, payload: {new: [{device: c28, alert: too_warm}]}}

  - name: a door may stand open for a delivery, but not past closing time
    start: "2026-03-02T19:45:00+01:00"
    input:
      - {at: 0m, topic: store/chill/r1, payload: {temp: 4, door: open}}
      - {at: 30m, topic: store/chill/r1, payload: {temp: 5, door: shut}}
    until: 40m
    expect:
      - {at: 16m, topic: phone/on_call, payload: {new: [{alert: door_open, message: Dairy room}]}}
      - {at: 31m, topic: phone/on_call, payload: {cleared_count: 1}}

  - name: nobody answers a critical alarm, so the manager hears of it, and of its end
    start: *monday
    input:
      - {at: 0m, topic: store/chill/c09, payload: {temp: 12}}
      - {at: 45m, topic: store/chill/c09, payload: {temp: 2}}
    until: 55m
    expect:
      - {at: 11m, topic: phone/store, payload: {severity: critical, new_count: 1}}
      - {at: 31m, topic: phone/manager, payload: {new: [{message: Meat 1 is at 12.0 °C}]}}
      - {at: 46m, topic: phone/store, payload: {cleared_count: 1}}
      - {at: 46m, topic: phone/manager, payload: {cleared_count: 1}}

  - name: an acknowledgement spares the manager
    start: *monday
    input:
      - {at: 0m, topic: store/chill/c09, payload: {temp: 12}}
      - {at: 15m, topic: weir/commands, payload: {command: ack, alert: too_warm, key: chill/c09}}
    until: 55m
    expect:
      - {at: 11m, topic: phone/store, payload: {new_count: 1}}

  - name: whoever comes on call takes over what the store has left
    start: "2026-03-02T19:30:00+01:00"
    input:
      - {at: 0m, topic: store/chill/c01, payload: {temp: 7}}
    until: 55m
    expect:
      - {at: 21m, topic: phone/store, payload: {new_count: 1}}
      - {at: 31m, topic: phone/on_call, payload: {new_count: 1}}

  - name: maintenance hides what it causes, but not what outlasts it
    start: "2026-03-10T05:00:00+01:00"
    tables:
      units:
        - {pack: chill, device: c01, name: Dairy 1, high: 6}
        - {pack: chill, device: c02, name: Dairy 2, high: 6}
    input:
      - {at: 0m, topic: store/chill/c01, payload: {temp: 9}}
      - {at: 80m, topic: store/chill/c02, payload: {temp: 9}}
      - {at: 110m, topic: store/chill/c01, payload: {temp: 4}}
    until: 130m
    expect:
      - *fan_fails_safe
      - {at: 121m, topic: phone/store, payload: {new: [{device: c02, alert: too_warm}]}}

  - name: the fan keeps its least time
    input:
      - {at: 0m, topic: plant/compressors, payload: {temp: 31}}
      - {at: 1m, topic: plant/compressors, payload: {temp: 25}}
    until: 10m
    expect:
      - {at: 0m, topic: fan/compressors/set, payload: "on"}
      - {at: 5m, topic: fan/compressors/set, payload: "off"}
