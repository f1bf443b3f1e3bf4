FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/askme uv sync --frozen --no-dev --no-editable

FROM python:3.12-slim
# libseccomp2 is what confines the tool process.
RUN apt-get update && apt-get install -y --no-install-recommends libseccomp2 && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 askme && install -d -o askme -m 700 /data
COPY --from=build /opt/askme /opt/askme
ENV PATH=/opt/askme/bin:$PATH ASKME_HOST=0.0.0.0 ASKME_DATA=/data ASKME_MODELS_DIR=/data/models
USER askme
WORKDIR /site
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
CMD ["askme", "serve"]
