sources:
  freezers:
    topic: in/{device}
pipelines:
  too_warm:
    from: freezers
    steps:
      - alert: {when: temp > -15, clear: temp < -17, message: "{device} is at {temp}"}
    to: out/alert/{device}
  count:
    from: freezers
    steps:
      - set: {n: total(1)}
    to: out/count/{device}
