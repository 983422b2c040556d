namespace: storefront
resources:
  - ../../base
replicas:
  - name: site
    count: 2
patches:
  - path: spot-pool.yaml
