ARG BASE=python:3.11-slim
FROM ${BASE}
RUN python3 -m pip install --no-cache-dir "numpy>=2,<3"
COPY main.py /method/main.py
ENTRYPOINT ["python3", "/method/main.py"]
