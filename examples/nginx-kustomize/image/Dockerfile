ARG NGINX_IMAGE=nginx:1.28
FROM ${NGINX_IMAGE}
COPY nginx.conf /etc/nginx/
RUN mkdir -p /srv/site && echo OK >/srv/site/index.html && head -c 6144 /dev/zero >/srv/site/download
# nginx drains on QUIT. On TERM it drops its open requests.
STOPSIGNAL SIGQUIT
CMD ["nginx", "-g", "daemon off;"]
