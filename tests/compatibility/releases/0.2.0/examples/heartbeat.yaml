# A gateway that has lost its power or its network cannot say so. This one calls an outside service
# every minute, and that service raises the alarm when the calls stop. Set HEARTBEAT_URL to a
# check's address at Healthchecks.io, or at your own installation of it.

pipelines:
  heartbeat:
    from: $health
    steps:
      - throttle: 55s
    to:
      webhook:
        url: ${HEARTBEAT_URL:-https://hc-ping.com/YOUR-CHECK}
        headers: {Content-Type: text/plain}
        success: OK # An unknown check is answered with 200 too, as "OK (not found)".
      payload: "alarms raised: {alerts_raised}"
      expire: 1m # An old call says nothing about the present.

tests:
  - name: it calls once a minute
    input:
      - {at: 0s, topic: $health, payload: {alerts_raised: 0}}
      - {at: 50s, topic: $health, payload: {alerts_raised: 1}}
      - {at: 60s, topic: $health, payload: {alerts_raised: 2}}
    expect:
      - {at: 0s, topic: $webhook/heartbeat, payload: "alarms raised: 0"}
      - {at: 60s, topic: $webhook/heartbeat, payload: "alarms raised: 2"}
