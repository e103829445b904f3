# Somebody's taps are all shut at some time in every few hours. A water meter that never stands
# still has a leak behind it, however small.
#
#   water/house/meter   {"litres": 182340.5}

sources:
  meters: {topic: "water/{meter}/meter"}

pipelines:
  slow_leak:
    from: meters
    steps:
      - aggregate:
          window: 30m
          fields:
            used: increase(litres)
      - pattern:
          # Six half hours in a row. With `overlap`, each further one is a match too.
          match: running{6}
          strict: true
          overlap: true
          within: 3h
          define:
            running: used > 0
          fields:
            litres_an_hour: 2 * min(running.used)
      - alert:
          when: true
          clear_after: 45m
          message: "{meter} loses about {litres_an_hour:.0f} litres an hour"
    to: alerts/{meter}/leak

tests:
  - name: a running toilet, until it is mended
    input:
      - {at: 0s, topic: water/house/meter, payload: {litres: 100}}
      - {at: 20m, topic: water/house/meter, payload: {litres: 103}}
      - {at: 50m, topic: water/house/meter, payload: {litres: 160}}
      - {at: 1h20m, topic: water/house/meter, payload: {litres: 163}}
      - {at: 1h50m, topic: water/house/meter, payload: {litres: 166}}
      - {at: 2h20m, topic: water/house/meter, payload: {litres: 169}}
      - {at: 2h50m, topic: water/house/meter, payload: {litres: 172}}
      - {at: 3h20m, topic: water/house/meter, payload: {litres: 175}}
      - {at: 3h50m, topic: water/house/meter, payload: {litres: 175}}
    until: 6h
    expect:
      - {at: 3h, topic: alerts/house/leak, payload: {message: house loses about 6 litres an hour}}
      - {at: 4h15m, topic: alerts/house/leak, payload: {state: cleared}}

  - name: a busy morning with one quiet half hour
    input:
      - {at: 0s, topic: water/house/meter, payload: {litres: 100}}
      - {at: 20m, topic: water/house/meter, payload: {litres: 140}}
      - {at: 50m, topic: water/house/meter, payload: {litres: 200}}
      - {at: 1h20m, topic: water/house/meter, payload: {litres: 215}}
      - {at: 1h50m, topic: water/house/meter, payload: {litres: 215}}
      - {at: 2h20m, topic: water/house/meter, payload: {litres: 260}}
      - {at: 2h50m, topic: water/house/meter, payload: {litres: 270}}
      - {at: 3h20m, topic: water/house/meter, payload: {litres: 290}}
    until: 6h
    expect: []
