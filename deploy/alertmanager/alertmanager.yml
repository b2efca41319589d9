# Alerts show on Alertmanager's own page. To be told of them, give the receiver an email_configs, slack_configs or
# webhook_configs entry.
route:
  receiver: default
  group_by: [alertname]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h

receivers:
  - name: default
