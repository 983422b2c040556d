ARG BASE_IMAGE=node:26-trixie-slim
FROM ${BASE_IMAGE}
# Empty where the base has them already.
ARG PACKAGES
RUN [ -z "$PACKAGES" ] || { apt-get update && apt-get install --yes --no-install-recommends $PACKAGES; }
ENV HOST=0.0.0.0 ADDRESS=0.0.0.0:8080 HOME=/tmp PATH=$PATH:/app/bin
ENTRYPOINT []
USER 65534
WORKDIR /app
COPY target/ app/ /app/
