# Any base with Python 3.11 or newer as `python`, pip and useradd.
ARG BASE=python:3.11-slim
FROM ${BASE}

# The dependencies have a layer of their own, which a change to the code leaves as it is.
COPY pyproject.toml constraints.txt /source/
WORKDIR /source
RUN python -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" \
        > /tmp/requirements.txt \
    && python -m pip install --no-cache-dir --constraint constraints.txt --requirement /tmp/requirements.txt

# EXTRAS=models adds PyTorch, for recordings, pretrained models and local generators.
ARG EXTRAS=
COPY . /source
RUN python -m pip install --no-cache-dir --constraint constraints.txt ".${EXTRAS:+[$EXTRAS]}" \
    && useradd --create-home --uid 1000 datajoust \
    && install --directory --owner datajoust --group datajoust --mode 700 /home/datajoust/site

USER datajoust
WORKDIR /home/datajoust
# Downloaded models are kept with the site's other files, on its volume.
ENV HF_HOME=/home/datajoust/site/models
ENV DATAJOUST_HOME=/home/datajoust/site DJANGO_SETTINGS_MODULE=datajoust_platform.settings PYTHONUNBUFFERED=1
EXPOSE 8000
CMD ["datajoust", "serve", "--host", "0.0.0.0"]
