ARG BASE=python:3.14-slim

FROM ${BASE} AS build
WORKDIR /source
RUN python -m venv /opt/runyard
# The pinned packages change less often than the code, so they get a layer of their own.
COPY requirements.txt .
RUN /opt/runyard/bin/pip install --no-cache-dir --requirement requirements.txt
COPY . .
RUN /opt/runyard/bin/pip install --no-cache-dir --no-deps . && /opt/runyard/bin/pip check

FROM ${BASE}
RUN useradd --uid 10001 --user-group --home-dir /data --no-create-home runyard \
    && install --directory --owner runyard --group runyard --mode 0700 /data
COPY --from=build /opt/runyard /opt/runyard
# Only /data and /tmp are written to.
ENV PATH=/opt/runyard/bin:$PATH \
    PYTHONDONTWRITEBYTECODE=1 \
    PYTHONUNBUFFERED=1 \
    RUNYARD_DATA_DIR=/data
# As numbers, which is the only way that Kubernetes can verify runAsNonRoot.
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["runyard"]
CMD ["up", "--host", "0.0.0.0"]
