# yaml-language-server: $schema=/usr/share/weir/weir.schema.json
#
# Weir's configuration. As it stands, Weir connects to the broker on this machine and runs whatever
# is in pipelines.d/. `weir check` validates an edit and prints what it would do.
#
# Values that are commented out are the defaults, unless they say otherwise.

brokers:
  local:
    url: mqtt://localhost:1883 # Or mqtts://, ws://, wss://
    # For a broker that needs a login or TLS, for example:
    # username: weir
    # password_file: local.password # Paths are relative to this file.
    # ca_file: ca.pem
    # To let others see a retained `online` or `offline`, for example:
    # status_topic: weir/status

# Each of these files can have its own sources, pipelines and tests. Those in .yml are read too.
include: pipelines.d/*.yaml

# An example. Remove the `#` from its lines, here or in a file of pipelines.d/.
#
# sources:
#   freezers:
#     topic: site/{room}/{device}/telemetry # Each room and device gets its own state.
#
# pipelines:
#   too_warm:
#     from: freezers
#     steps:
#       - aggregate:
#           window: {size: 10m, every: 10s}
#           fields:
#             avg_temp: avg(temp)
#       - alert:
#           when: avg_temp > -15
#           for: 5m
#           clear: avg_temp < -17
#           missing: 30m # A sensor that falls silent is an alarm too.
#           message: "{device} averages {avg_temp:.1f} °C"
#     to: alerts/{room}/{device}/too_warm

state:
  # journal: 256MiB # Recent input, so that a crash loses nothing. `false` spares the flash.
  # sync: 5s # The most input that a power cut can lose. Or `always`.
  # recover_within: 2s # How long a start after a crash may take.
  # snapshot_every: auto
  # write_budget: 200MiB # Bytes a day, for an SD card. There is none by default.

limits:
  # payload: 1MiB # Larger messages are dropped and counted.
  # depth: 64 # So are payloads that are nested deeper.
  # queue: 64MiB # Outputs that wait for a broker.
  # memory: 256MiB # The state of all pipelines.
