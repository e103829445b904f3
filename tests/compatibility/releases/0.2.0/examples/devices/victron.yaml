# Victron's Venus OS: a battery that runs low, and its mean voltage each hour.
#
#   N/a0b1c2d3e4f5/battery/512/Dc/0/Voltage   {"value": 52.17}
#
# Set VICTRON_PORTAL to the device's VRM portal id. Never publish under `W/`: that changes settings.

sources:
  battery:
    topic: N/{portal}/battery/{instance}/{path...}
    by: [portal, instance]

pipelines:
  # The device stops publishing a minute after the last keep-alive. An empty one also makes it send
  # every value again, so that is asked for only at first and then hourly.
  keep_alive:
    from: $health
    steps:
      - throttle: 25s
      - set: {refresh: "changed(floor(($time - time(0)) / 1h))"}
      - set: {body: "if(refresh, '', '{\"keepalive-options\": [\"suppress-republish\"]}')"}
    to:
      topic: R/${VICTRON_PORTAL:-a0b1c2d3e4f5}/keepalive
      payload: "{body}"
      qos: 0
      expire: 30s

  battery_low:
    from: battery
    steps:
      - where: path = 'Soc'
      - alert: {when: value < 20, clear: value > 30, missing: 3h}  # An invalid value is null.
    to: alerts/{portal}/{instance}/battery_low

  voltage:
    from: battery
    steps:
      - where: path = 'Dc/0/Voltage'
      - aggregate:
          window: 1h
          hold: 2h  # Values are sent when they change, so each counts for as long as it stood.
          fields: {volts: time_avg(value)}
    to: power/{portal}/{instance}/voltage

tests:
  - name: the first keep-alive asks for every value, and the next does not
    input:
      - {at: 0s, topic: $health, payload: {}}
      - {at: 10s, topic: $health, payload: {}}
      - {at: 30s, topic: $health, payload: {}}
    expect:
      - {at: 0s, topic: "R/${VICTRON_PORTAL:-a0b1c2d3e4f5}/keepalive", payload: ""}
      - at: 30s
        topic: R/${VICTRON_PORTAL:-a0b1c2d3e4f5}/keepalive
        payload: {keepalive-options: [suppress-republish]}

  - name: an invalid value or an empty message clears nothing, and voltage is weighed by time
    input:
      - {at: 0m, topic: N/a0/battery/512/Soc, payload: {value: 18}}
      - {at: 0m, topic: N/a0/battery/512/Dc/0/Voltage, payload: {value: 52}}
      - {at: 1m, topic: N/a0/battery/512/Soc, payload: {value: null}}
      - {at: 2m, topic: N/a0/battery/512/Soc, payload: ""}
      - {at: 45m, topic: N/a0/battery/512/Dc/0/Voltage, payload: {value: 48}}
    until: 1h
    expect:
      - {at: 0m, topic: alerts/a0/512/battery_low, payload: {state: raised}}
      - {at: 1h, topic: power/a0/512/voltage, payload: {volts: 51}}
