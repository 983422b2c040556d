ARG PYTHON_IMAGE=python:3.15-slim
FROM ${PYTHON_IMAGE}
WORKDIR /app
COPY requirements.txt ./
RUN pip install --no-cache-dir --requirement requirements.txt
COPY tasks.py producer.py ./
USER 65534
CMD ["celery", "--app=tasks", "worker", "--loglevel=INFO", "--pool=threads", "--concurrency=48", "--without-mingle"]
