# A Ray head, any number of workers, and PostgreSQL. docs/cluster.md shows how to use it.
name: kcsearch

x-node: &node
  image: kcsearch:0.3.0
  pull_policy: never
  init: true
  restart: unless-stopped
  shm_size: 512m
  cap_drop: [ALL]

services:
  head:
    <<: *node
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command:
      - sh
      - -c
      - >-
        exec ray start --block --head --port=6379 --dashboard-host=0.0.0.0 --node-ip-address="$$(hostname -i)"
        --num-cpus=0 --num-gpus=0 --resources='{"TPU": 0}' --object-store-memory=268435456
    environment:
      RAY_AUTH_TOKEN: &token ${RAY_AUTH_TOKEN:?set it to a random secret}
      # Only the driver, which runs here, uses the database.
      KCSEARCH_DB: postgresql://kcsearch@db/kcsearch
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?set it to a random secret}
    ports: ["127.0.0.1:8265:8265"]
    healthcheck:
      test: [CMD, ray, job, list, "--address=http://127.0.0.1:8265"]
      interval: 1m
      start_period: 1m
      start_interval: 3s
    depends_on:
      db: {condition: service_healthy}

  worker:
    <<: *node
    command:
      - sh
      - -c
      - >-
        exec ray start --block --address=head:6379 --node-ip-address="$$(hostname -i)"
        --num-cpus=${WORKER_CPUS:-1} --num-gpus=0 --resources='{"TPU": 0}' --object-store-memory=268435456
    environment:
      RAY_AUTH_TOKEN: *token
    scale: 2
    depends_on:
      head: {condition: service_healthy}

  db:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: kcsearch
      POSTGRES_PASSWORD: *password
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["cases:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=db, --username=kcsearch]
      interval: 5s
      start_period: 1m

volumes:
  cases:
