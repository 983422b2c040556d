resources:
  - ../../../healthy/python
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env
        value:
          - {name: ACCEPT_SECONDS, value: "0"}
      - op: replace
        path: /spec/template/spec/containers/0/lifecycle/preStop
        value: {exec: {command: [/opt/bin/sleep, "5"]}}
