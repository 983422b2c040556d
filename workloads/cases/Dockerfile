ARG BASE_IMAGE=node:26-trixie-slim
FROM ${BASE_IMAGE}
# Empty where the base has them already.
ARG PACKAGES
RUN [ -z "$PACKAGES" ] || { apt-get update && apt-get install --yes --no-install-recommends $PACKAGES; }
ENV HOST=0.0.0.0 HOME=/tmp PYTHONUNBUFFERED=1 PATH=$PATH:/app/bin
ENTRYPOINT []
USER 65534
WORKDIR /app
COPY target/ services/ /app/
