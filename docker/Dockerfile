# From the project's root: docker build -f docker/Dockerfile -t saucepan .
FROM python:3.13-slim AS build
# `analysis` is for target_error and `otel` for traces. For answer_kind: math, pass --build-arg EXTRAS='[math]'.
ARG EXTRAS=""
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY app app
RUN python -m venv /opt/saucepan && /opt/saucepan/bin/pip install --no-cache-dir -c constraints.txt \
  ".[analysis,otel]" ".${EXTRAS}"

FROM python:3.13-slim
COPY --from=build /opt/saucepan /opt/saucepan
RUN install -d -o 10001 -g 10001 /data
USER 10001:10001
# The default store is a SQLite file here, which must outlive the container.
VOLUME /data
WORKDIR /data
ENV PATH=/opt/saucepan/bin:$PATH SAUCEPAN_HOST=0.0.0.0 SAUCEPAN_PORT=8000
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=20s \
  CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['SAUCEPAN_PORT']), timeout=4); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["saucepan"]
CMD ["serve"]
