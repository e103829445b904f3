# Predicts a pump's power with a model from scikit-learn, and alerts when the model's error drifts.
# Train it again, with `./train.py readings.csv pump.onnx`: the running daemon swaps the model in,
# and the alert clears once the error is small. It needs ONNX Runtime.
# See docs/reference/anomalies.md.
#
#   plant/pump1/reading   {"flow": 30, "head": 20, "power": 5.5}

models:
  pump: pump.onnx

sources:
  readings:
    topic: plant/{pump}/reading

pipelines:
  stale_model:
    from: readings
    steps:
      - set:
          error: power - predict('pump', flow, head)
          recent_error: (error + prev(error) + prev(error, 2)) / 3
      - alert:
          when: drift(error) and abs(recent_error) > 0.3
          clear: abs(recent_error) < 0.1
          message: "The model is off by {recent_error:.1f} kW for {pump}"
    to: alerts/{pump}/model

x-new: &new
  topic: plant/pump1/reading
  payload: [&a {flow: 30, head: 20, power: 5.52}, &b {flow: 20, head: 30, power: 5.47},
            &c {flow: 40, head: 20, power: 6.51}, *b, *a, *c, *c, *b, *a, *b, *c, *a, *a, *b, *c]
x-worn: &worn
  topic: plant/pump1/reading
  payload: [&d {flow: 30, head: 20, power: 6.51}, &e {flow: 20, head: 30, power: 6.48},
            *d, *e, *e, *d, *d, *e, *d, *e]

tests:
  - name: a worn pump takes more power than the model expects
    input:
      - {at: 1m, <<: *new}
      - {at: 2m, <<: *new}
      - {at: 3m, <<: *new}
      - {at: 4m, <<: *new}
      - {at: 5m, <<: *worn}
    expect:
      - at: 5m
        topic: alerts/pump1/model
        payload: {state: raised, message: "The model is off by 1.0 kW for pump1"}
