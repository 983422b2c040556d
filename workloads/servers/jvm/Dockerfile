ARG JRE_IMAGE=eclipse-temurin:25-jre
FROM ${JRE_IMAGE}
# These flags suit many JVMs on few cores.
ENV JAVA_TOOL_OPTIONS="-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx256m"
WORKDIR /app
COPY tomcat/target/tomcat.jar netty/target/netty.jar ./
COPY quarkus/target/quarkus-app quarkus
USER 65534
