# From the repository's root: docker build -f deploy/Dockerfile -t spot-chaos/watch:dev .
FROM python:3.15-slim
COPY pyproject.toml README.md /src/
COPY chaos /src/chaos
# `watch` needs only these four of the package's dependencies.
RUN pip install --no-cache-dir click httpx msgspec prometheus-client \
 && pip install --no-cache-dir --no-deps /src
USER 65534
ENTRYPOINT ["spot-chaos", "watch"]
