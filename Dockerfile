ARG BASE=python:3.11-slim
FROM ${BASE}

COPY . /source
RUN python -m pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && useradd --create-home datajoust

USER datajoust
WORKDIR /home/datajoust
ENV DATAJOUST_HOME=/home/datajoust/site
EXPOSE 8000
CMD ["datajoust", "serve", "--host", "0.0.0.0"]
