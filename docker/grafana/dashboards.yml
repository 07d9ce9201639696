apiVersion: 1
providers:
  - {name: Saucepan, type: file, options: {path: /etc/grafana/dashboards}}
