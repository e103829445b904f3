# Many tariffs bill the month's highest quarter-hour of mean power. This warns while a quarter is
# still running, in time to shed load, and reports each month's peak.
#
#   site/main/power   {"kw": 84.2}

sources:
  feeders:
    topic: site/{feeder}/power

pipelines:
  quarters:
    from: feeders
    steps:
      - aggregate:
          window: 15m
          hold: 15m
          early: 5m  # Partial results can raise the alert; the monthly peak ignores them.
          fields:
            demand_kw: time_avg(kw)

  over_limit:
    from: quarters
    steps:
      - alert:
          when: demand_kw > 100
          message: "{feeder} averages {demand_kw:.0f} kW this quarter-hour"
    to: alerts/{feeder}/demand

  monthly_peak:
    from: quarters
    steps:
      - aggregate:
          window: {calendar: month, timezone: America/Chicago}
          fields:
            peak_kw: max(demand_kw)
            peak_began: max_by(window_start, demand_kw)
    to: reports/{feeder}/peak

tests:
  - name: warns five minutes into a quarter, and shedding load keeps the peak down
    start: "2026-01-15T12:00:00Z"
    input:
      - {at: 0m, topic: site/main/power, payload: {kw: 60}}
      - {at: 15m, topic: site/main/power, payload: {kw: 150}}
      - {at: 21m, topic: site/main/power, payload: {kw: 50}}
      - {at: 30m, topic: site/main/power, payload: {kw: 50}}
    expect:
      - at: 20m
        topic: alerts/main/demand
        payload: {state: raised, message: main averages 150 kW this quarter-hour}
      - {at: 30m, topic: alerts/main/demand, payload: {state: cleared}}
      - topic: reports/main/peak
        payload: {peak_kw: 90, peak_began: "2026-01-15T12:15:00Z", window_end: "2026-02-01T06:00:00Z"}
