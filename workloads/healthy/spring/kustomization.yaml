resources:
  - ../python
images:
  - name: spot-chaos/faulty
    newName: spot-chaos/orders
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env
        value: [{name: SPRING_PROFILES_ACTIVE, value: no-database}]
      - op: replace
        path: /spec/template/spec/containers/0/readinessProbe/httpGet/path
        value: /actuator/health/readiness
      # Spring refuses new connections as soon as it gets the signal, so only this sleep covers late routing.
      - op: replace
        path: /spec/template/spec/containers/0/lifecycle/preStop/sleep/seconds
        value: 3
