# Every kind of state. Each pipeline's later outputs depend on what it holds when the folder is copied.
plugins: plugins
models: {pump: pump.weights}
state: {snapshot_every: 1d, journal: 256KiB}  # So small that some of it is compressed.

# Records carry their own times, which are believed at any date, and no clock runs on by itself.
x-dated: &dated {time: at, max_ahead: 36500d, max_behind: 36500d}
x-meters: &meters {from: meters, idle: 30d}
x-freezers: &freezers {from: freezers, idle: 30d}
x-summary: &summary {n: count(), sum: sum(x), first: first(i)}

sources:
  marks: {topic: in/mark}
  meters: {<<: *dated, topic: "in/meter/{device}"}
  flows: {<<: *dated, topic: "in/flow/{device}"}
  lagging: {<<: *dated, topic: "in/lagging/{device}"}
  bursts: {<<: *dated, topic: "in/burst/{device}", each: samples}
  freezers: {<<: *dated, topic: "in/freezer/{device}"}
  doors: {topic: "in/door/{device}", dedupe: seq, dedupe_within: 30d}
  setpoints: {topic: "in/setpoint/{device}"}
  plant: {topic: "spBv1.0/dairy/#", format: sparkplug, by: [node, device, metric]}

tables:
  limits:
    file: limits.csv
    key: device
    columns: {margin: {type: number, default: 0, editable: true}}

schedules:
  closed: {timezone: UTC, times: ["00:20-06:00"]}

# No message waits for a timer, as the test could not say when it would come.
contacts:
  staff:
    topic: out/told
    payload: '[{group.device:json}, {new_count}, {cleared_count}, {open_count}]'
  manager: out/escalated
notify:
  refrigeration:
    alerts: [too_warm]
    group: {by: [device], wait: 0s, every: 0s}
    chatter: 0s
    to: [staff, {contact: manager, after: 30d}]

pipelines:
  marked: {from: marks, to: mark}
  health: {from: $health, steps: [select: [disk_ok]], to: health}

  aggregates:
    <<: *meters
    steps:
      - aggregate:
          window: {size: 3h, every: 1h}
          hold: 15m
          fields:
            records: count()
            count: count(x) filter (where x > 20)
            sum: sum(x)
            whole_sum: sum(i)
            avg: avg(x)
            min: min(x)
            max: max(x)
            variance: variance(x)
            stddev: stddev(x)
            first: first(i)
            last: last(i) filter (where i < 100)
            min_by: min_by(i, x)
            max_by: max_by(i, x)
            any: any(i = 7)
            all: all(i != 7)
            slope: slope(x)
            corr: corr(x, y)
            median: median(x)
            percentile: percentile(x, 0.9)
            count_distinct: count_distinct(x)
            approx_percentile: approx_percentile(x, 0.9)
            approx_distinct: approx_distinct(x)
            collect: collect(word) filter (where i % 40 = 0)
            increase: increase(counter)
            time_avg: time_avg(x)
            integral: integral(x)
            duration: duration(x > 20)
            coverage: coverage(x)
            held_min: held_min(x)
            held_max: held_max(x)
            held_last: held_last(word)
            wrapping: increase(i % 50, null, 50)
            rms: rms(x)
            crest_factor: crest_factor(x)
            histogram: histogram(x, 18, 22)
            mean_kinetic_temperature: mean_kinetic_temperature(x)
            probe_sum: probe_sum(i)
            probe_dot: probe_dot(i, probe_ratio(y, 2))
            probe_trail: probe_trail(probe_echo(word)) filter (where i % 20 = 0)
            inner: sum(abs(x - prev(x)))
            outer: avg(x) - prev(avg(x))
    to: out/aggregates
  sketches:
    from: bursts
    idle: 30d
    steps:
      - aggregate:
          window: 1d
          fields: {percentile: "approx_percentile(value, 0.9)", distinct: approx_distinct(value)}
    to: out/sketches

  tumbling:
    <<: *meters
    steps: [aggregate: {window: 1h, early: 20m, fields: *summary}]
    to: [out/tumbling, {table: hourly, keep: forever}]
  sliding:
    <<: *meters
    steps:
      - aggregate:
          window: {size: 170m, every: 10m}
          fields: {n: count(), max: max(x), distinct: count_distinct(x)}
    to: out/sliding
  calendar:
    <<: *meters
    steps: [aggregate: {window: {calendar: hour, timezone: "+05:45"}, fields: *summary}]
    to: out/calendar
  billing:
    <<: *meters
    steps: [aggregate: {window: {calendar: quarter, starts: 01-02}, early: 1h, fields: {n: count()}}]
    to: out/billing
  session:
    <<: *meters
    steps: [where: running, aggregate: {window: {gap: 5m, max: 1h}, fields: *summary}]
    to: out/session
  count:
    <<: *meters
    steps: [aggregate: {window: {count: 45, every: 20}, fields: *summary}]
    to: out/count
  count_by_time:
    <<: *meters
    steps: [aggregate: {window: {count: 45, every: 20m}, fields: *summary}]
    to: out/count_by_time
  per_record:
    <<: *meters
    steps:
      - aggregate: {window: {size: 45m, every: record}, fields: *summary}
      - where: i % 10 = 0
      - select: [n, sum, first]
    to: out/per_record
  state:
    <<: *meters
    steps: [aggregate: {window: {while: running}, fields: *summary}]
    to: out/state
  list:
    <<: *meters
    steps:
      - aggregate:
          window: [{name: short, size: 1h, offset: 10m}, {name: long, size: 3h}, {name: fifty, count: 55}]
          fields: *summary
    to: out/list
  empty:
    <<: *meters
    steps: [where: i < 10, aggregate: {window: 1h, empty: true, fields: *summary}]
    to: out/empty
  # Four pipelines are the fewest that share a window.
  shared_1: &shared
    <<: *meters
    steps: [aggregate: {window: {size: 2h, every: 40m}, fields: {mean: avg(y)}}]
    to: out/shared
  shared_2: *shared
  shared_3: *shared
  shared_4: *shared
  revised:
    from: lagging
    idle: 30d
    steps: [aggregate: {window: 1h, lateness: 2h, fields: *summary}]
    to: out/revised

  remembering:
    <<: *meters
    steps:
      - set:
          prev: prev(i, 30)
          latest: latest(if(i = 100, word), 1d)
          changed: changed(if(i % 60 = 40, 'same'))
          rate: rate(if(i % 20 = 0, counter))
          total: total(x)
          ewma: ewma(x, 1h)
          predicted: total(predict('pump', x, y))
      - where: i % 20 = 0
      - select: [prev, latest, changed, rate, total, ewma, predicted]
    to: out/remembering
  learning:
    <<: *meters
    steps:
      - set:
          anomaly: anomaly(x)
          relation: anomaly(x, y)
          drifts: total(if(drift(y + if(i < 165, 0, 50)), i, 0))
          trend: forecast(counter, 1h)
          season: forecast(x, 5m, 30m)
          learn: learn(y, x)
      - where: i % 10 = 0
      - select: [anomaly, relation, drifts, trend, season, learn]
    to: out/learning
  reordered:
    <<: *meters
    delay: 30m
    steps: [set: {n: total(1)}, where: i % 10 = 0, select: [i, n]]
    to: out/reordered
  throttled:
    <<: *meters
    steps: [throttle: 37m, select: [i]]
    to: out/throttled
  paired:
    <<: *meters
    steps:
      - where: i % 25 = 20
      - join: {with: flows, within: 28m, unmatched: keep}
      - select: {i: i, litres: flows.litres}
    to: out/paired
  latest:
    <<: *meters
    steps:
      - where: i % 20 = 0
      - join: {with: flows, latest: 1h}
      - select: {i: i, litres: flows.litres}
    to: out/latest
  looked_up:
    <<: *meters
    steps: [lookup: limits, set: {sum: total(limits.high + limits.margin)}, where: i % 20 = 0, select: [sum]]
    to: out/looked_up
  pattern:
    <<: *meters
    steps:
      - pattern:
          match: start sample{2} no(fault, 40m)
          define: {start: i = 120, sample: i % 7 = 0, fault: x > 1000}
          within: 2h
          fields: {began: start.i, sum: sum(sample.x), words: collect(sample.word)}
    to: out/pattern
  strict_pattern:
    <<: *meters
    steps:
      - pattern:
          match: rest run+
          strict: true
          define: {rest: not running, run: running}
          fields: {began: rest.i, n: count(run)}
    to: out/strict_pattern
  query:
    idle: 30d
    sql: SELECT device, window_end, count(*) AS n FROM TUMBLE(TABLE meters, DESCRIPTOR($time), 1h) GROUP BY device, window_start, window_end
    to: out/query

  too_warm:
    <<: *freezers
    steps:
      - alert:
          when: temp > -15
          for: 10m
          clear: temp < -17
          clear_for: 5m
          repeat: 30m
          message: "{device} is at {temp}"
          unless: defrosting
    to: out/too_warm/{device}
  other_alerts:
    <<: *freezers
    steps:
      - alert:
          - {name: defrosting, when: defrost, clear_after: 25m}
          - name: door_open
            levels:
              - {severity: warning, when: open, for: 2m}
              - {severity: critical, when: open, for: 30m}
          - {name: open_after_hours, when: "open and during('closed')"}
          - {name: loading, when: open, clear_for: 10m, internal: true}
          - {name: silent, missing: 30d, watch: limits}
    to: out/{alert}/{device}
  fans:
    <<: *freezers
    steps: [switch: {on_when: temp > -15, off_when: temp < -17, min_on: 10m}]
    to: {topic: "fans/{device}", payload: "{state:json}", broker: cloud}
  announced:
    from: doors
    steps: [select: [seq]]
    to: {topic: "doors/{device}", discovery: true}

  # These run on the gateway's clock, which is stepped by years between the two halves.
  daily:
    from: doors
    steps: [where: seq < 4, aggregate: {window: 1d, fields: {n: count(), sum: sum(seq)}}]
    to: out/daily/{device}
  openings:
    from: doors
    steps: [aggregate: {window: {count: 5}, fields: {all: collect(seq)}}, select: [all]]
    to: out/openings/{device}
  targets:
    from: setpoints
    steps: [set: {n: total(1)}]
    to: out/setpoints/{device}
  metrics:
    from: plant
    steps: [select: [value, unit, event]]
    to: out/plant

  # Both outputs are out of reach until the folder has been copied.
  backlog:
    <<: *meters
    steps: [where: i = 10 or i = 155, select: [i]]
    to:
      - {topic: backlog/results, broker: cloud}
      - {probe: first.log, topic: "first/{device}"}
      - {probe: second.log, name: second, payload: "{i}"}
  backlog_of_notices:
    <<: *meters
    steps: [alert: {when: i >= 20}]
    to: {topic: backlog/notices, broker: cloud}
