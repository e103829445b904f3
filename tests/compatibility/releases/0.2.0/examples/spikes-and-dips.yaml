# Counts each door's visitors by the hour, and compares the count with that door's own history for
# the time of day. One odd hour is chance; three in a row are a broken sensor, or a crowd.
#
#   shop/front/visit   {}

sources:
  visits:
    topic: shop/{door}/visit

pipelines:
  hourly:
    from: visits
    steps:
      - aggregate:
          window: 1h
          empty: true # A dip is hours with no message in them.
          fields: {visitors: count()}
      - set:
          usual: forecast(visitors, 0s, 1d) # Write 7d where weekends differ.
          chance: 2 * sqrt(greatest(usual, 1)) # Counts scatter by their square root.
      - alert:
          - name: dip
            when: visitors < usual - chance
            for: 2h
            message: "{door} has {visitors} visitors an hour, and usually {usual:.0f}"
          - name: spike
            when: visitors > usual + chance
            for: 2h
            message: "{door} has {visitors} visitors an hour, and usually {usual:.0f}"
    to: alerts/{door}/{alert}

x-calm: &calm {topic: shop/front/visit, payload: [{}, {}]}
x-busy: &busy {topic: shop/front/visit, payload: [{}, {}, {}, {}, {}, {}, {}, {}, {}]}

tests:
  - name: a silent morning and a busy afternoon are reported, but not the night or one odd hour
    input:
      - {at: 8h, <<: *calm}
      - {at: 9h, <<: *busy}
      - {at: 10h, <<: *busy}
      - {at: 11h, <<: *busy}
      - {at: 12h, <<: *calm}
      - {at: 13h, <<: *calm}
      - {at: 14h, <<: *calm}
      - {at: 15h, <<: *calm}
      - {at: 1d8h, <<: *busy}
      - {at: 1d12h, <<: *calm}
      - {at: 1d13h, <<: *busy}
      - {at: 1d14h, <<: *busy}
      - {at: 1d15h, <<: *busy}
    until: 1d20h
    expect:
      - {at: 1d12h, topic: alerts/front/dip, payload: {state: raised, data: {visitors: 0}}}
      - {at: 1d13h, topic: alerts/front/dip, payload: {state: cleared}}
      - {at: 1d16h, topic: alerts/front/spike, payload: {state: raised, data: {visitors: 9}}}
      - {at: 1d17h, topic: alerts/front/spike, payload: {state: cleared}}
