# A contact for each of ntfy, Slack, Telegram, Teams and PagerDuty. Keep those that you use, set
# their variables, and try each with `weir notify test NAME`.
# docs/guides/phones.md says where the values come from.
#
#   case/f1   {"temp": 4.2}

sources:
  cases: {topic: "case/{device}"}

pipelines:
  too_warm:
    from: cases
    steps:
      - alert: {when: temp > 8, severity: critical, message: "{temp:.1f} °C"}

contacts:
  ntfy:
    webhook:
      url: ${NTFY_URL:-https://ntfy.sh}
      members:
        topic: ${NTFY_TOPIC:-choose-a-secret-name}
    payload: >-
      {{"title": {title:json}, "message": {text:json},
      "priority": {if(open_count = 0, 2, if(severity = 'critical', 5, 4))}}}

  # Slack reads <...> as a link or a mention, and a device must not be able to write one.
  slack:
    webhook:
      url: https://slack.com/api/chat.postMessage
      headers:
        Content-Type: application/json; charset=utf-8
        Authorization: Bearer ${SLACK_TOKEN:-YOUR-TOKEN}
      members:
        channel: ${SLACK_CHANNEL:-YOUR-CHANNEL}
      success: {ok: true}
    payload: >-
      {{"mrkdwn": false,
      "text": {replace(replace(replace(text, '&', '&amp;'), '<', '&lt;'), '>', '&gt;'):json}}}

  # With no parse_mode, Telegram takes the text as it is.
  telegram:
    webhook:
      url: https://api.telegram.org/bot${TELEGRAM_TOKEN:-YOUR-TOKEN}/sendMessage
      members:
        chat_id: ${TELEGRAM_CHAT:-YOUR-CHAT}
      success: {ok: true}
    payload: '{{"text": {text:json}}}'

  # A TextRun, unlike a TextBlock, is not read as Markdown.
  teams:
    webhook: ${TEAMS_URL:-https://teams.example/YOUR-WORKFLOW}
    payload: >-
      {{"type": "message", "attachments": [{{
      "contentType": "application/vnd.microsoft.card.adaptive",
      "content": {{"type": "AdaptiveCard", "version": "1.2", "body": [
      {{"type": "RichTextBlock", "inlines": [{{"type": "TextRun", "text": {text:json}}}]}}]}}}}]}}

  pagerduty:
    # Each group is an incident, which is resolved when none of its alarms is left.
    - webhook: &pagerduty
        url: https://events.pagerduty.com/v2/enqueue
        members:
          routing_key: ${PAGERDUTY_KEY:-YOUR-INTEGRATION-KEY}
      payload: >-
        {{"event_action": {if(open_count > 0, 'trigger', 'resolve'):json},
        "dedup_key": {left(concat_ws('/', '${SITE:-weir}', notify, to_json(group)), 255):json},
        "payload": {{"summary": {left(title, 1000):json}, "source": "${SITE:-weir}",
        "severity": {severity:json}, "custom_details": {{"alarms": {text:json}}}}}}}
    # An alarm that ended before anybody heard of it gets an incident of its own. For any other
    # message this resolves one that does not exist, which PagerDuty passes over.
    - name: brief
      webhook: *pagerduty
      payload: >-
        {{"event_action": {if(new_count > 0 and open_count = 0, 'trigger', 'resolve'):json},
        "dedup_key": {left(concat_ws('/', '${SITE:-weir}', time, notify, to_json(group)), 255):json},
        "payload": {{"summary": {left(title, 1000):json}, "source": "${SITE:-weir}",
        "severity": {severity:json}, "custom_details": {{"alarms": {text:json}}}}}}}

notify:
  everybody:
    group: {wait: 30s, every: 5m}
    to: [ntfy, slack, telegram, teams, pagerduty]

tests:
  - name: each service hears of the alarm, and of its end
    input:
      - {at: 0s, topic: case/f1, payload: {temp: 12}}
      - {at: 10m, topic: case/f1, payload: {temp: 4}}
    until: 15m
    expect:
      - {at: 30s, topic: $webhook/ntfy}
      - {at: 30s, topic: $webhook/slack}
      - {at: 30s, topic: $webhook/telegram, payload: '{"text": "Critical: too_warm f1: 12.0 °C"}'}
      - {at: 30s, topic: $webhook/teams}
      - {at: 30s, topic: $webhook/pagerduty}
      - {at: 30s, topic: $webhook/pagerduty}
      - {at: 10m30s, topic: $webhook/ntfy}
      - {at: 10m30s, topic: $webhook/slack}
      - {at: 10m30s, topic: $webhook/telegram}
      - {at: 10m30s, topic: $webhook/teams}
      - {at: 10m30s, topic: $webhook/pagerduty}
      - {at: 10m30s, topic: $webhook/pagerduty}
