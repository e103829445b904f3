# Posts alarms to a Slack channel. Set SLACK_URL to the address of an incoming webhook.
#
#   tanks/north/level   {"percent": 42}

sources:
  tanks:
    topic: tanks/{tank}/level

pipelines:
  running_low:
    from: tanks
    steps:
      - alert: {when: percent < 10, clear: percent > 20, message: "{tank} is at {percent} %"}
      # Slack reads <...> as a link or a mention, and a device must not be able to write one.
      - set:
          escaped: replace(replace(replace(message, '&', '&amp;'), '<', '&lt;'), '>', '&gt;')
          line: if(state = 'raised', 'Low', 'Refilled') || ' - ' || escaped
    to:
      webhook: ${SLACK_URL:-https://hooks.slack.com/services/YOUR/OWN/PATH}
      payload: '{{"text": {line:json}}}'

tests:
  - name: a tank's name stays text
    input:
      - {topic: 'tanks/"<!channel>/level', payload: {percent: 5}}
    expect:
      - topic: $webhook/running_low
        payload: '{"text": "Low - \"&lt;!channel&gt; is at 5 %"}'
