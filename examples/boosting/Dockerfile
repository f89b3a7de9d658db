ARG BASE=python:3.11-slim
FROM ${BASE}
RUN python3 -m pip install --no-cache-dir "scikit-learn>=1.9,<1.10"
COPY main.py /model/main.py
ENTRYPOINT ["python3", "/model/main.py"]
