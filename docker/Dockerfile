# From the root of the repository: docker build -f docker/Dockerfile -t kcsearch:0.3.0 .
FROM python:3.14-slim

RUN useradd --create-home --uid 1000 kcsearch

# Every node needs exactly the same Ray. Keep rayVersion in rayjob.yaml equal to this.
ARG RAY_VERSION=2.61.0
COPY pyproject.toml README.md LICENSE /src/
COPY kcsearch /src/kcsearch
RUN pip install --no-cache-dir "ray[default]==${RAY_VERSION}" "/src[postgres]" && rm -rf /src

USER 1000
WORKDIR /home/kcsearch
ENV HOME=/home/kcsearch
ENV NUMBA_CACHE_DIR=/home/kcsearch/.cache/numba
ENV RAY_AUTH_MODE=token
ENV RAY_USAGE_STATS_ENABLED=0
ENV RAY_USAGE_STATS_REPORT_URL=disabled
ENV RAY_ENABLE_UV_RUN_RUNTIME_ENV=0
# Without the bootstrap file, Ray queries the metadata addresses of cloud providers.
RUN echo '{}' > ray_bootstrap_config.yaml \
    && python -c "from kcsearch.engine.batch import warm_up; warm_up()"

CMD ["kcsearch", "--help"]
