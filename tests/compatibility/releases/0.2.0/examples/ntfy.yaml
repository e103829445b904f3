# Pushes alarms to a phone through ntfy. Whoever knows an ntfy topic can read it, so set NTFY_TOPIC
# to a name that nobody will guess.
#
#   site/cellar/f1/telemetry   {"temp": -18.4}

sources:
  freezers:
    topic: site/{room}/{device}/telemetry

pipelines:
  too_warm:
    from: freezers
    steps:
      - alert: {when: temp > -15, clear: temp < -17, for: 5m, message: "{temp:.1f} °C"}
    to: alerts/{room}/{device}/too_warm

  # ntfy takes a JSON object at its root URL, and reads these fields from it.
  phone:
    from: too_warm
    steps:
      - select:
          topic: "'${NTFY_TOPIC:-choose-a-secret-name}'"
          title: device || ' in ' || room || if(state = 'raised', ' is too warm', ' is cold again')
          message: message
          priority: if(state = 'raised', 5, 2)
    to:
      webhook: ${NTFY_URL:-https://ntfy.sh}

tests:
  - name: an alarm is loud, and its end is quiet
    input:
      - {at: 0s, topic: site/cellar/f1/telemetry, payload: {temp: -10}}
      - {at: 9m, topic: site/cellar/f1/telemetry, payload: {temp: -19}}
    expect:
      - {topic: alerts/cellar/f1/too_warm, payload: {state: raised}}
      - {topic: alerts/cellar/f1/too_warm, payload: {state: cleared}}
      - at: 5m
        topic: $webhook/phone
        payload: {title: f1 in cellar is too warm, message: -10.0 °C, priority: 5}
      - {at: 9m, topic: $webhook/phone, payload: {title: f1 in cellar is cold again, priority: 2}}
