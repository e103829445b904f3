# Each device has its own limits, kept in a spreadsheet. Weir reads the file again when it is saved,
# and expects to hear from every device in it.
#
#   cold/fridge1   {"temp": 4.5}

sources:
  probes: {topic: "cold/{device}"}

tables:
  limits: {file: device-limits.csv, key: device}

pipelines:
  out_of_range:
    from: probes
    steps:
      - lookup: {table: limits}
      - alert:
          # For a device with no row this is null, so `missing` reports it too.
          when: temp not between limits.low and limits.high
          for: 5m
          missing: 30m
          watch: limits
          message: "{device} needs attention"
    to: alerts/{device}

tests:
  - name: the same reading suits one device and not the other
    input:
      - {at: 0s, topic: cold/fridge1, payload: {temp: 4}}
      - {at: 0s, topic: cold/freezer1, payload: {temp: 4}}
    until: 10m
    expect:
      - {at: 5m, topic: alerts/freezer1, payload: {data: {limits: {contents: plasma}}}}

  - name: a listed device never reports, and another is not listed
    input:
      - {at: 10m, topic: cold/fridge2, payload: {temp: 4}}
      - {at: 20m, topic: cold/fridge1, payload: {temp: 4}}
    until: 45m
    expect:
      - {at: 30m, topic: alerts/freezer1, payload: {reason: no_data}}
      - {at: 40m, topic: alerts/fridge2, payload: {reason: no_data}}
