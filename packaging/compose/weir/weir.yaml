# After an edit: docker compose exec weir weir reload
brokers:
  main: {url: "${BROKER}"}

sources:
  freezers: {topic: "site/{room}/{device}/telemetry"}

pipelines:
  too_warm:
    from: freezers
    steps:
      - alert: {when: temp > -15, clear: temp < -17, missing: 30m, message: "{device} is at {temp}"}
    to: alerts/{room}/{device}/too_warm
