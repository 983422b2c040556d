ARG PYTHON_IMAGE=python:3.15-slim
FROM ${PYTHON_IMAGE}
ENV HOST=0.0.0.0
COPY *.py /app/
USER 65534
CMD ["python3", "/app/main.py"]
