# Adds up what each gateway's rollup-gateway.yaml sends, into five-minute figures for the site.
#
#   partials/north/oven   {"window_start": "2026-01-01T00:00:00Z", "sum": 540, "count": 3, "max": 190}

sources:
  partials:
    topic: partials/{gateway}/{line}
    time: window_start # A partial counts in the window that it came from, whenever it arrives.
    dedupe: window_start # Outputs are delivered at least once.
    dedupe_within: 1d

pipelines:
  site:
    from: partials
    by: line
    delay: 2m # For the slowest gateway.
    idle: 2m # Longer than the minute between two partials.
    steps:
      - aggregate:
          window: 5m
          lateness: 1d # A gateway that was cut off brings revised results.
          fields:
            mean: sum(sum) / sum(count)
            max: max(max)
            readings: sum(count)
    to: site/{line}/temperature

tests:
  - name: each reading weighs the same, a repeat counts once, and a late gateway revises
    input:
      - at: 1m
        topic: partials/north/oven
        payload: &north {window_start: "2026-01-01T00:00:00Z", sum: 540, count: 3, max: 190}
      - {at: 1m, topic: partials/north/oven, payload: *north}
      - at: 2m
        topic: partials/south/oven
        payload: {window_start: "2026-01-01T00:01:00Z", sum: 200, count: 1, max: 200}
      - at: 30m
        topic: partials/east/oven
        payload: {window_start: "2026-01-01T00:00:00Z", sum: 160, count: 1, max: 160}
    until: 1h
    expect:
      - {topic: site/oven/temperature, payload: {mean: 185, max: 200, readings: 4}}
      - {topic: site/oven/temperature, payload: {mean: 180, max: 200, readings: 5}}
