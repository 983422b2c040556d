# Prometheus rules for the metrics of `spot-chaos watch`.
groups:
  - name: spot-termination
    interval: 1s  # the shortest window is 30 s, and the usual interval is a minute
    rules:
      - alert: SpotTerminationImminent
        expr: node_spot_termination_signal == 1
        labels:
          severity: critical
        annotations:
          summary: "Spot node {{ or $labels.node $labels.instance }} is being reclaimed"
      - alert: SpotMetadataUnreadable
        expr: node_spot_metadata_readable == 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "A notice for {{ or $labels.node $labels.instance }} would be missed: its metadata cannot be read"
          description: The log of the node's spot-watch pod names the request that fails.
