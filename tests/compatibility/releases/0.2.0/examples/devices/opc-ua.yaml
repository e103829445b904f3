# OPC UA PubSub in JSON: an oven that overheats, a tag that goes bad, and a publisher that stops.
#
#   opcua/json/data/line3   {"MessageType": "ua-data", "Messages": [{"Timestamp": "2026-...",
#                            "Payload": {"OvenTemp": {"Value": 182.4, "SourceTimestamp": "..."}}}]}
#
# The topic is whatever the publisher is set to. Without the outer header, use `each: Payload`.

sources:
  tags:
    topic: opcua/json/data/{publisher}
    each: [Messages, Payload]  # Each data set, and then each tag, as `key` and `value`.
    by: {publisher: publisher, tag: key}
    fields:
      # A good status is left out; any other is a number or an object. Its top bits mean bad or
      # uncertain.
      status: coalesce(value.StatusCode.Code, value.StatusCode, value.Status.Code, value.Status, 0)
      good: status < 1073741824
      # A value is typed, wrapped or bare.
      reading: if(good, coalesce(value.Value.Body, value.Value, value.Body, value), null)
    time: coalesce(value.SourceTimestamp, Timestamp, $arrival)
  publishers:  # A keep-alive has no tags, but proves life.
    topic: opcua/json/data/{publisher}

pipelines:
  oven_hot:
    from: tags
    steps:
      - where: tag = 'OvenTemp'
      - alert: {when: reading > 220, clear: reading < 200}
    to: alerts/{publisher}/{tag}/too_hot

  bad_quality:
    from: tags
    steps:
      - alert: {when: not good}
    to: alerts/{publisher}/{tag}/bad_quality

  silent:
    from: publishers
    steps:
      - alert: {missing: 5m}
    to: alerts/{publisher}/silent

tests:
  - name: a bad value clears nothing, and a keep-alive puts off the silence
    input:
      - at: 1m
        topic: opcua/json/data/line3
        payload:
          Messages:
            - Timestamp: "2026-01-01T00:01:00.0000000Z"
              Payload:
                OvenTemp: {Value: 231.5, SourceTimestamp: "2026-01-01T00:00:59.8700000Z"}
                BeltSpeed: {StatusCode: {Code: 2150694912, Symbol: BadNoCommunication}}
      - at: 2m
        topic: opcua/json/data/line3
        payload: {Messages: [{Payload: {OvenTemp: {Value: 0, StatusCode: 2150694912}}}]}
      - at: 3m
        topic: opcua/json/data/line3
        payload: {Messages: [{Payload: {OvenTemp: 190, BeltSpeed: {Value: {Type: 11, Body: 2}}}}]}
      - {at: 4m, topic: opcua/json/data/line3, payload: {Messages: [{MessageType: ua-keepalive}]}}
    until: 10m
    expect:
      - {topic: alerts/line3/OvenTemp/too_hot, payload: {time: "2026-01-01T00:00:59.870Z"}}
      - {at: 3m, topic: alerts/line3/OvenTemp/too_hot, payload: {state: cleared}}
      - {at: 1m, topic: alerts/line3/BeltSpeed/bad_quality, payload: {state: raised}}
      - {at: 3m, topic: alerts/line3/BeltSpeed/bad_quality, payload: {data: {reading: 2}}}
      - {at: 2m, topic: alerts/line3/OvenTemp/bad_quality, payload: {state: raised}}
      - {at: 3m, topic: alerts/line3/OvenTemp/bad_quality, payload: {state: cleared}}
      - {at: 9m, topic: alerts/line3/silent, payload: {state: raised}}
