ARG NODEJS_IMAGE=node:26-slim
FROM ${NODEJS_IMAGE}
ENV HOST=0.0.0.0
USER 65534
COPY service.js /app/
CMD ["node", "/app/service.js"]
