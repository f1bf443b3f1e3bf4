ARG BASE=debian:bookworm-slim

FROM ${BASE} AS base
# libseccomp2 confines the tool process, and tini reaps what git leaves.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git libseccomp2 openssh-client python3 tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 askme \
    && install -d -o askme -g askme -m 700 /data
ENV XDG_DATA_HOME=/opt/share

FROM base AS build
RUN apt-get update && apt-get install -y --no-install-recommends python3-pip
WORKDIR /source
COPY . .
ENV UV_PROJECT_ENVIRONMENT=/opt/askme UV_LINK_MODE=copy UV_PYTHON=/usr/bin/python3
# The extra only fetches Meilisearch, so the second sync takes it out again. On Arm there may be none to fetch.
RUN scripts/uv sync --frozen --no-dev --no-editable --extra meilisearch \
    && /opt/askme/bin/askme setup models \
    && (/opt/askme/bin/askme setup meilisearch || [ "$(uname -m)" != x86_64 ]) \
    && scripts/uv sync --frozen --no-dev --no-editable --extra tracing

FROM base
LABEL org.opencontainers.image.description="askme, with Meilisearch (MIT) and three models (Apache-2.0): \
sentence-transformers/all-MiniLM-L6-v2, cross-encoder/ms-marco-MiniLM-L6-v2 and cross-encoder/nli-deberta-v3-xsmall. \
They are quantised, and two are also adapted. The licence is in /usr/share/common-licenses/Apache-2.0."
COPY --from=build /opt/askme /opt/askme
COPY --from=build --chown=askme:askme /opt/share /opt/share
COPY deploy/container-askme /usr/local/bin/askme
ENV ASKME_HOST=0.0.0.0 ASKME_DATA=/data ASKME_LOG_SIGN_IN=true
USER askme
WORKDIR /data
EXPOSE 8000
HEALTHCHECK --start-period=2m CMD python3 -c "import urllib.request as r; r.urlopen('http://127.0.0.1:${ASKME_PORT:-${PORT:-8000}}/healthz')"
ENTRYPOINT ["tini", "-s", "--"]
CMD ["askme", "serve"]
