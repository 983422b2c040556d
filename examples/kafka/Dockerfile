ARG JRE_IMAGE=eclipse-temurin:25-jre
FROM ${JRE_IMAGE}
# These flags suit several JVMs on few cores.
ENV CLASSPATH=/app/jobs.jar:/app/lib/* JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx256m"
WORKDIR /app
COPY target/dependency lib
COPY target/jobs.jar broker.properties ./
USER 65534
CMD ["java", "example.jobs.Worker"]
