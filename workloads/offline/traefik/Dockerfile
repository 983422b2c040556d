# Stands in for the official image where there is no registry. The program is conda-forge's build.
FROM scratch
COPY target/traefik /
ENTRYPOINT ["/traefik"]
