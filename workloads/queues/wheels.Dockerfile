# A stand-in for python:3.15-slim where there is no registry: its pip installs from wheels that were fetched beforehand.
FROM lab/pip
COPY target/wheels /wheels
ENV PIP_NO_INDEX=1 PIP_FIND_LINKS=/wheels PIP_BREAK_SYSTEM_PACKAGES=1 PIP_IGNORE_INSTALLED=1
