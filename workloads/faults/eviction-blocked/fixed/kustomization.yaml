resources:
  - ../broken
patches:
  - target: {kind: PodDisruptionBudget}
    patch: |
      - op: replace
        path: /spec/maxUnavailable
        value: 1
