# One temperature a room every five minutes. Averaging each sensor first keeps a talkative one from
# outweighing the others.
#
#   building/office/window/temperature   21.5

sources:
  thermometers:
    topic: building/{room}/{sensor}/temperature

pipelines:
  per_sensor:
    from: thermometers
    steps:
      - where: value between -40 and 80  # Leaves out fault codes such as -127 and 85.
      - aggregate:
          window: 5m
          fields:
            temp: avg(value)

  per_room:
    from: per_sensor
    by: room
    steps:
      - aggregate:
          window: 5m
          fields:
            mean: round(avg(temp), 1)
            spread: max(temp) - min(temp)
            sensors: count()
    to: {topic: "rooms/{room}/temperature", retain: true}

tests:
  - name: every sensor weighs the same, and a fault code counts for nothing
    input:
      - {at: 0m, topic: building/office/window/temperature, payload: "19"}
      - {at: 1m, topic: building/office/window/temperature, payload: "20"}
      - {at: 2m, topic: building/office/window/temperature, payload: "21"}
      - {at: 2m, topic: building/office/door/temperature, payload: "23"}
      - {at: 3m, topic: building/office/door/temperature, payload: "-127"}
      - {at: 4m, topic: building/store/shelf/temperature, payload: "12.5"}
    until: 15m
    expect:
      - {at: 5m, topic: rooms/office/temperature, payload: {mean: 21.5, spread: 3, sensors: 2}}
      - {at: 5m, topic: rooms/store/temperature, payload: {mean: 12.5, sensors: 1}}
