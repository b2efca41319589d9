apiVersion: 1

providers:
  - name: feedpulse
    folder: feedpulse
    type: file
    options:
      path: /etc/grafana/dashboards
