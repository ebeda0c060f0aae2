# One image for each deployable. From the repository's root:
#   docker build -f infra/Dockerfile --build-arg EXTRA=battery -t quartet-battery .

FROM python:3.11-slim AS base

FROM base AS build
RUN pip install --no-cache-dir uv && python -m venv --without-pip /opt/quartet
ENV VIRTUAL_ENV=/opt/quartet UV_COMPILE_BYTECODE=1 UV_LINK_MODE=copy
WORKDIR /source
COPY . .
# The extras to install, such as `gateway` or `battery,s3`. Only `trainer` brings in torch.
ARG EXTRA
# Anything more, such as a database driver.
ARG PACKAGES=""
# `cu130` or the like, for a trainer with a GPU.
ARG TORCH=cpu
RUN --mount=type=cache,target=/root/.cache/uv \
    uv pip install --torch-backend "$TORCH" --constraint constraints.txt ".[$EXTRA]" $PACKAGES

FROM base
COPY --from=build /opt/quartet /opt/quartet
# A new volume takes its owner from the folder that it is mounted on.
RUN install -d -o nobody -g nogroup /data /store /secrets /hub
ENV PATH=/opt/quartet/bin:$PATH HOME=/tmp PYTHONUNBUFFERED=1
# A container's output is its log, where a generated key would stay.
ENV QUARTET_GENERATE_KEY=false
USER 65534:65534
EXPOSE 8000
HEALTHCHECK --interval=30s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/healthz', timeout=5)"]
CMD ["quartet", "--help"]
