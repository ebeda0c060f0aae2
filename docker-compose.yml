# `docker compose up` needs no edits. Then make the first key:
#   docker compose exec gateway quartet keys create admin --scope admin
# Put other QUARTET_* settings in a file named .env beside this one.
name: quartet

x-container: &container
  user: "65534:65534"
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  logging:
    driver: local

x-environment: &environment
  QUARTET_HOME: /data
  QUARTET_SECRETS_DIR: /secrets
  QUARTET_SERVICES: ${QUARTET_SERVICES:-}
  QUARTET_STORE_URL: ${QUARTET_STORE_URL:-/store}
  QUARTET_API_KEY: ""
  QUARTET_GENERATE_KEY: "false"

x-quartet: &quartet
  <<: *container
  env_file:
    - path: .env
      required: false
  depends_on: &after-secrets
    secrets:
      condition: service_completed_successfully

x-one-shot: &one-shot
  restart: "no"
  healthcheck:
    disable: true

x-service: &service
  <<: *quartet
  environment: *environment
  # /data holds copies of the models when the store is in S3.
  volumes: ["secrets:/secrets:ro", "store:/store:ro", /data]

x-training: &training
  <<: *quartet
  # `trainer` builds it.
  image: ${COMPOSE_PROJECT_NAME}-trainer
  pull_policy: never
  environment:
    <<: *environment
    HF_HOME: /hub
  volumes: ["secrets:/secrets:ro", "store:/store", "hub:/hub", /data]
  depends_on: &after-redis
    <<: *after-secrets
    redis:
      condition: service_healthy

x-gateway-build: &gateway-build
  { context: ., dockerfile: infra/Dockerfile, args: { EXTRA: gateway } }

services:
  # Apart from `prepare`, so that everything else answers while BART downloads.
  secrets:
    <<: [*one-shot, *container]
    build: *gateway-build
    command: quartet secrets /secrets --redis redis:6379
    volumes: ["secrets:/secrets"]

  prepare:
    <<: [*one-shot, *training]
    command: quartet prepare
    restart: on-failure

  gateway:
    <<: *quartet
    build: *gateway-build
    command: quartet serve gateway --host 0.0.0.0 --port 8000
    environment:
      <<: *environment
      QUARTET_API_KEY: ${QUARTET_API_KEY:-}
      QUARTET_UPSTREAMS: >-
        {"phq9": ["http://phq9:8000"],
        "depression-text": ["http://depression-text:8000"],
        "summarizer": ["http://summarizer:8000"],
        "battery": ["http://battery:8000"],
        "trainer": ["http://trainer:8000"]}
    volumes: ["secrets:/secrets:ro", "gateway:/data"]
    scale: ${QUARTET_GATEWAYS:-1}
    # Several gateways need a port each, such as QUARTET_PORTS=8000-8001.
    ports: ["127.0.0.1:${QUARTET_PORTS:-${QUARTET_PORT:-8000}}:8000"]
    depends_on: *after-redis

  phq9:
    <<: *service
    build: { context: ., dockerfile: infra/Dockerfile, args: { EXTRA: phq9 } }
    command: quartet serve phq9 --host 0.0.0.0 --port 8000

  depression-text:
    <<: *service
    build: { context: ., dockerfile: infra/Dockerfile, args: { EXTRA: depression-text } }
    command: quartet serve depression-text --host 0.0.0.0 --port 8000

  summarizer:
    <<: *service
    build: { context: ., dockerfile: infra/Dockerfile, args: { EXTRA: summarizer } }
    command: quartet serve summarizer --host 0.0.0.0 --port 8000

  battery:
    <<: *service
    build: { context: ., dockerfile: infra/Dockerfile, args: { EXTRA: battery } }
    command: quartet serve battery --host 0.0.0.0 --port 8000

  trainer:
    <<: *training
    build: { context: ., dockerfile: infra/Dockerfile, args: { EXTRA: trainer } }
    command: quartet serve trainer --host 0.0.0.0 --port 8000
    volumes: ["secrets:/secrets:ro", "store:/store", "hub:/hub", "trainer:/data"]

  worker:
    <<: *training
    command: quartet worker
    scale: ${QUARTET_WORKERS:-1}
    healthcheck:
      test: [CMD, quartet, worker, --check]
      interval: 60s
      start_period: 60s

  # It keeps nothing: the trainer's ledger is the record of every job.
  redis:
    <<: *container
    image: redis:7.2-alpine
    command: redis-server /secrets/redis.conf
    volumes: ["secrets:/secrets:ro"]
    depends_on: *after-secrets
    healthcheck:
      test: [CMD-SHELL, "REDISCLI_AUTH=$$(cat /secrets/redis_password) redis-cli ping | grep PONG"]
      interval: 5s

  metrics-key:
    <<: [*one-shot, *quartet]
    profiles: [metrics]
    build: *gateway-build
    command:
      - sh
      - -c
      - test -s /secrets/key || quartet keys create prometheus --scope metrics > /secrets/key
    environment:
      QUARTET_HOME: /data
    volumes: ["metrics-key:/secrets", "gateway:/data"]

  prometheus:
    <<: *container
    profiles: [metrics]
    image: prom/prometheus:v3.5.0
    volumes:
      - ./infra/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./infra/alerts.yml:/etc/prometheus/alerts.yml:ro
      - metrics-key:/secrets:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]
    depends_on:
      metrics-key:
        condition: service_completed_successfully
    healthcheck:
      test: [CMD, promtool, check, healthy]
      interval: 30s

volumes:
  gateway:
  hub:
  metrics-key:
  prometheus:
  secrets:
  store:
  trainer:
