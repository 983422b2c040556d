# Nothing here is about shutdown: it is graceful by default since Spring Boot 3.4.
management:
  endpoint.health.probes.enabled: true
server:
  address: 127.0.0.1
---
# The pool connects on first use, so a database that starts late only keeps the pod unready.
spring:
  config.activate.on-profile: "!no-database"
  datasource.hikari.connection-timeout: 3000
management:
  endpoint.health.group.readiness.include: readinessState,db
---
spring:
  config.activate.on-profile: no-database
  autoconfigure.exclude: org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration
