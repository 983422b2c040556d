ARG BASE_IMAGE=debian:trixie-slim
FROM ${BASE_IMAGE}
# Empty where the base has them already.
ARG PACKAGES
RUN [ -z "$PACKAGES" ] || { apt-get update && apt-get install --yes --no-install-recommends $PACKAGES; }
ENV ADDRESS=0.0.0.0:8080 PATH=$PATH:/app/bin
ENTRYPOINT []
USER 65534
WORKDIR /app
COPY target/ python/ /app/
