# Runs on each gateway of a site, and sends a minute's sum and count in place of its readings.
# rollup-site.yaml adds them up.
#
#   plant/oven/t1/temperature   181.5

brokers:
  local: {url: "mqtt://localhost"}
  site: {url: "${SITE_BROKER:-mqtt://site.example}"}

sources:
  thermometers:
    topic: plant/{line}/{sensor}/temperature

pipelines:
  partials:
    from: thermometers
    by: line
    steps:
      - aggregate:
          window: 1m
          # No average: averages of unequal counts cannot be combined.
          fields: {sum: sum(value), count: count(value), max: max(value)}
    to: {topic: "partials/${GATEWAY:-north}/{line}", broker: site}

tests:
  - name: a minute's readings leave as one message
    input:
      - {at: 10s, topic: plant/oven/t1/temperature, payload: "180"}
      - {at: 20s, topic: plant/oven/t2/temperature, payload: "190"}
      - {at: 30s, topic: plant/oven/t1/temperature, payload: "170"}
    until: 2m
    expect:
      - at: 1m
        topic: partials/${GATEWAY:-north}/oven
        payload: {window_start: "2026-01-01T00:00:00Z", sum: 540, count: 3, max: 190}
