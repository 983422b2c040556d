ARG JRE_IMAGE=eclipse-temurin:25-jre
FROM ${JRE_IMAGE}
# These flags suit many JVMs on few cores.
ENV JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx256m" ADDRESS=0.0.0.0:8080 SERVER_ADDRESS=0.0.0.0
WORKDIR /app
COPY spring/target/spring.jar grpc/target/grpc.jar ./
USER 65534
