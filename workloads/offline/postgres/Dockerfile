# A stand-in for postgres:17 where there is no registry. The Makefile gives it that tag, in the lab's engine only.
ARG POSTGRES_IMAGE=lab/postgres

# The JIT compiler, Perl and the package's own cluster are most of the base image.
FROM ${POSTGRES_IMAGE} AS trimmed
RUN rm -rf /usr/lib/*/libLLVM* /usr/lib/*/libz3* /usr/lib/postgresql/17/lib/bitcode /usr/lib/postgresql/17/lib/llvmjit* \
    /usr/lib/*/perl /usr/lib/*/libperl* /usr/share/perl /usr/share/i18n /var/lib/postgresql/17

FROM scratch
COPY --from=trimmed / /
COPY docker-entrypoint.sh /usr/local/bin/
ENV PATH=/usr/lib/postgresql/17/bin:/usr/local/bin:/usr/sbin:/usr/bin PGDATA=/var/lib/postgresql/data LANG=C.UTF-8
STOPSIGNAL SIGINT
ENTRYPOINT ["docker-entrypoint.sh"]
CMD ["postgres"]
