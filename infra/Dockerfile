# One image for each deployable. From the repository's root:
#   docker build -f infra/Dockerfile --build-arg EXTRA=battery -t quartet-battery .

FROM python:3.11-slim AS base

FROM base AS installer
RUN pip install --no-cache-dir uv && python -m venv --without-pip /opt/quartet
ENV VIRTUAL_ENV=/opt/quartet UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy
WORKDIR /source

# This stage sees no source, so a change of source reuses it.
FROM installer AS libraries
COPY pyproject.toml constraints.txt ./
# The deployable, such as `gateway` or `battery`. Only `trainer` brings in torch.
ARG EXTRA
# Anything more, such as the driver of a database other than PostgreSQL.
ARG PACKAGES=""
# `cu130` or the like, for a trainer with a GPU.
ARG TORCH=cpu
RUN --mount=type=cache,target=/root/.cache/uv \
    uv pip install --torch-backend "$TORCH" --constraint constraints.txt --requirement pyproject.toml \
    --extra "$EXTRA" $([ "$EXTRA" = gateway ] || echo --extra s3) $PACKAGES

FROM installer AS source
COPY . .
RUN uv pip install --no-deps .

FROM base
# A new volume takes its owner from the folder that it is mounted on.
RUN install -d -o nobody -g nogroup /data /store /secrets /hub
COPY --from=libraries /opt/quartet /opt/quartet
COPY --from=source /opt/quartet /opt/quartet
ENV PATH=/opt/quartet/bin:$PATH HOME=/tmp PYTHONUNBUFFERED=1
# A container's output is its log, where a generated key would stay.
ENV QUARTET_GENERATE_KEY=false
USER 65534:65534
EXPOSE 8000
HEALTHCHECK --interval=30s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/healthz', timeout=5)"]
CMD ["quartet", "--help"]
