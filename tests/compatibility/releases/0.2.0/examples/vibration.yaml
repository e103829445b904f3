# Watches a fan's bearing with the shipped plugin `vibration`, and logs every notice to a file with
# the plugin `file`. A pitted bearing knocks long before it shakes: its crest factor rises first.
#
#   plant/fan1/vibration   {"mm_s": [0.8, -1.1, 0.9, ...]}

sources:
  bursts:
    topic: plant/{machine}/vibration

pipelines:
  levels:
    from: bursts
    steps:
      - aggregate:
          window: 10s
          fields:
            rms: round(rms(mm_s), 2)
            crest: round(crest_factor(mm_s), 2)
    to: levels/{machine}

  bearing:
    from: levels
    steps:
      - alert:
          when: crest > 3
          clear: crest < 2
          message: "{machine} knocks: its crest factor is {crest:.1f}"
    to:
      - alerts/{machine}/bearing
      - file: /var/lib/weir/bearing.jsonl

tests:
  - name: a knock raises the alert, at the same RMS
    input:
      - {at: 1s, topic: plant/fan1/vibration, payload: {mm_s: [1, -1, 1, -1]}}
      - {at: 11s, topic: plant/fan1/vibration, payload: {mm_s: [0, 0, 0, 4, 0, 0, 0, 0]}}
      - {at: 12s, topic: plant/fan1/vibration, payload: {mm_s: [0, 0, 0, 0, 0, 0, 0, 0]}}
    until: 20s
    expect:
      - {at: 10s, topic: levels/fan1, payload: {rms: 1, crest: 1}}
      - {at: 20s, topic: levels/fan1, payload: {rms: 1, crest: 4}}
      - {at: 20s, topic: alerts/fan1/bearing, payload: {state: raised}}
      - {at: 20s, topic: $file/bearing, payload: {message: "fan1 knocks: its crest factor is 4.0"}}
