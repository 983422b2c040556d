ARG JRE_IMAGE=eclipse-temurin:25-jre
FROM ${JRE_IMAGE}
ENV HOST=0.0.0.0
USER 65534
COPY target/service.jar /app/
CMD ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms32m", "-Xmx256m", "-jar", "/app/service.jar"]
