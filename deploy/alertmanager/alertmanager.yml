# Alerts show on Alertmanager's own page. To be told of them, give the receiver an email_configs, slack_configs or
# webhook_configs entry.
route:
  receiver: default
  group_by: [alertname]
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h
  routes:
    - matchers: ['alertname =~ "FeedBurst|TrendingStory"']
      group_wait: 5s
      group_interval: 1m

# One cause, one notification.
inhibit_rules:
  - source_matchers: ['alertname =~ "ExporterAbsent|PipelineStalled|NetworkDown"']
    target_matchers: ['scope = "health"']
    equal: [job]
  - source_matchers: ['alertname = "PipelineStalled"']
    target_matchers: ['alertname =~ "PipelineLagging|CheckpointStale"']
    equal: [job]

receivers:
  - name: default
