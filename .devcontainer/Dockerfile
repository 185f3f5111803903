FROM python:3.13-bookworm
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap procps \
    && rm -rf /var/lib/apt/lists/*
ENV LANG=C.UTF-8
