FROM python:3.11-slim AS build
ARG EXTRAS=s3,postgres
COPY . /source
RUN python -m venv /opt/suchlike && /opt/suchlike/bin/pip install --no-cache-dir "/source[${EXTRAS}]"

FROM python:3.11-slim
COPY --from=build /opt/suchlike /opt/suchlike
RUN useradd --uid 10001 --create-home suchlike && install -d -o suchlike /data
USER 10001
WORKDIR /data
# On 0.0.0.0 every request but the health checks needs a key.
ENV PATH=/opt/suchlike/bin:$PATH \
    HOME=/home/suchlike \
    SUCHLIKE_HOST=0.0.0.0 \
    SUCHLIKE_PORT=8000 \
    SUCHLIKE_ACCESS_LOG=true
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=120s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['SUCHLIKE_PORT'])); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["suchlike"]
CMD ["serve", "/data/index"]
