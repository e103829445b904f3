# A medicine fridge's daily record: its extremes, its mean, the time outside 2 to 8 °C, and how much
# of the day was measured at all. The probe reports on change, and at least every half hour.
#
#   fridges/ward3/temperature   4.6

sources:
  fridges:
    topic: fridges/{fridge}/temperature

pipelines:
  daily_record:
    from: fridges
    steps:
      - aggregate:
          window: {calendar: day, timezone: Europe/London}
          hold: 36m    # A reading stands for this long, unless another comes.
          empty: true  # A day without readings belongs in the record too.
          fields:
            lowest: min(value)
            highest: max(value)
            mean: round(time_avg(value), 1)
            minutes_outside: duration(value not between 2 and 8) / 60
            percent_measured: round(100 * coverage(value), 1)
    to: records/{fridge}/daily

tests:
  - name: a short excursion weighs by its length, and a silent day is on record
    input:
      - {at: 8h, topic: fridges/ward3/temperature, payload: "4"}
      - {at: 8h30m, topic: fridges/ward3/temperature, payload: "10"}
      - {at: 8h36m, topic: fridges/ward3/temperature, payload: "4"}
    until: 2d
    expect:
      - at: 1d
        topic: records/ward3/daily
        payload: {lowest: 4, highest: 10, mean: 4.5, minutes_outside: 6, percent_measured: 5}
      - at: 2d
        topic: records/ward3/daily
        payload: {highest: null, minutes_outside: null, percent_measured: 0}
