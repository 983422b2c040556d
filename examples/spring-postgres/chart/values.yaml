image: spot-chaos/orders:dev
replicas: 2
preStopSeconds: 3
# preStop, then Spring's 30 s for the drain, then a margin.
terminationGracePeriodSeconds: 45

database:
  image: postgres:17
  password: only-an-example
