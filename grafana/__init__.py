"""The source of the Grafana dashboards. `python -m grafana` writes them to grafana/dashboards."""
