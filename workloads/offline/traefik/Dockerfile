# Stands in for the official image where there is no registry. The program is conda-forge's build, which needs
# a C library.
FROM lab/python
COPY target/traefik /
ENTRYPOINT ["/traefik"]
