ARG JRE_IMAGE=eclipse-temurin:25-jre

FROM ${JRE_IMAGE} AS extracted
COPY target/gateway.jar /
RUN java -Djarmode=tools -jar /gateway.jar extract --destination /app

FROM ${JRE_IMAGE}
ENV SERVER_ADDRESS=0.0.0.0
USER 65534
COPY --from=extracted /app/lib /app/lib
COPY --from=extracted /app/gateway.jar /app/
# The exec form, so that the JVM is PID 1 and gets SIGTERM. The flags suit many JVMs on few cores.
CMD ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms96m", "-Xmx1g", "-jar", "/app/gateway.jar"]
