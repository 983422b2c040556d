resources:
  - ../../../healthy/python
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env
        value:
          - {name: UPSTREAM_PORT, value: "9000"}
      - op: add
        path: /spec/template/spec/containers/-
        value:
          name: proxy
          image: spot-chaos/faulty:dev
          env:
            - {name: PORT, value: "9000"}
            - {name: GRACEFUL, value: "false"}
          readinessProbe: {httpGet: {path: /ready, port: 9000}, periodSeconds: 1, timeoutSeconds: 5}
