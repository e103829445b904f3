# Shelly, both generations: an overload, and the energy used each hour.
#
#   shellies/plug-a1/relay/0/power    74.31
#   shellies/plug-a1/relay/0/energy   90000       (watt-minutes)
#   plus1pm-b2/events/rpc             {"method": "NotifyStatus", "params": {"switch:0":
#                                      {"apower": 612.5, "aenergy": {"total": 15230.118}}}}  (Wh)
#
# Later devices can also publish under `status/`. Reading both would count everything twice.

sources:
  first_generation:
    topic: shellies/{device}/relay/0/{quantity}
    exclude: shellies/+/relay/0/command
    by: device
    fields:
      watts: if(quantity = 'power', value, null)
      kwh: if(quantity = 'energy', value / 60000, null)
  later_generations:
    topic: "{device}/events/rpc"
    fields:
      # A notification holds only what changed. The rest is null, which no step takes for zero.
      watts: params['switch:0'].apower
      kwh: params['switch:0'].aenergy.total / 1000

pipelines:
  overload:
    from: [first_generation, later_generations]
    steps:
      - alert: {when: watts > 2000, for: 1m}
    to: alerts/shelly/{device}/overload

  energy:
    from: [first_generation, later_generations]
    steps:
      - where: kwh is not null
      - aggregate: {window: 1h, fields: {used_kwh: increase(kwh)}}
    to: energy/{device}

tests:
  - name: watt-minutes and watt-hours both become kWh, also over a restart
    input:
      - {at: 0m, topic: shellies/a/relay/0/energy, payload: 90000}
      - {at: 10m, topic: shellies/a/relay/0/energy, payload: 120000}
      - {at: 20m, topic: shellies/a/relay/0/energy, payload: 0}
      - {at: 30m, topic: shellies/a/relay/0/energy, payload: 15000}
      - {at: 30m, topic: b/events/rpc, payload: {params: {"switch:0": {aenergy: {total: 1000}}}}}
      - {at: 40m, topic: b/events/rpc, payload: {params: {"switch:0": {aenergy: {total: 1250}}}}}
    expect:
      - {topic: energy/a, payload: {used_kwh: 0.75}}
      - {topic: energy/b, payload: {used_kwh: 0.25}}

  - name: a notification without the power does not end an overload
    input:
      - {at: 0s, topic: b/events/rpc, payload: {params: {"switch:0": {apower: 2400}}}}
      - {at: 0s, topic: shellies/a/relay/0/power, payload: 74.31}
      - {at: 30s, topic: b/events/rpc, payload: {params: {"switch:0": {voltage: 229.8}}}}
    until: 2m
    expect:
      - {at: 1m, topic: alerts/shelly/b/overload, payload: {state: raised}}
