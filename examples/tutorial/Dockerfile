FROM scratch
COPY quotes /
ENV ADDRESS=:8080
ENTRYPOINT ["/quotes"]
