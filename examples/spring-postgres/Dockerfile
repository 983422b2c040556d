ARG JRE_IMAGE=eclipse-temurin:25-jre

FROM ${JRE_IMAGE} AS extracted
COPY target/orders.jar /
RUN java -Djarmode=tools -jar /orders.jar extract --destination /app

FROM ${JRE_IMAGE}
ENV SERVER_ADDRESS=0.0.0.0
USER 65534
COPY --from=extracted /app/lib /app/lib
COPY --from=extracted /app/orders.jar /app/
CMD ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms96m", "-Xmx512m", "-jar", "/app/orders.jar"]
