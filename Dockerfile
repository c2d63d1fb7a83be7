FROM python:3.12-slim

COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
COPY extensions /source/extensions
RUN pip install --no-cache-dir "/source[postgresql]" \
    && rm -r /source \
    && useradd --create-home --uid 1000 lorestone \
    && install -d -o lorestone /data

USER lorestone
# The keys, the embedder, kept copies, and the codex itself unless LORESTONE_CODEX names a database.
ENV LORESTONE_HOME=/data HF_HOME=/data/models PYTHONUNBUFFERED=1
VOLUME /data
WORKDIR /data
EXPOSE 7373

HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:7373/healthz')"]
ENTRYPOINT ["lorestone"]
CMD ["serve", "--host", "0.0.0.0"]
