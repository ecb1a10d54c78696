# Runtree on one server. docs/server/deploy.md shows how to write the .env that it needs, and to start it.
name: runtree

x-password: &password ${POSTGRES_PASSWORD:?Put it in .env, as docs/server/deploy.md shows}

x-server: &server
  restart: unless-stopped
  # By default, Docker does not rotate.
  logging: { driver: json-file, options: { max-size: 20m, max-file: '4' } }

x-runtree: &runtree
  <<: *server
  build:
    context: .
    args: { BASE: '${RUNTREE_SERVER_BASE_IMAGE:-node:24.16.0-trixie-slim}' }
  # Any other setting of Runtree's can go there too.
  env_file: [{ path: .env, required: false }]
  environment:
    DATABASE_URL: postgresql://runtree:${POSTGRES_PASSWORD}@postgres:5432/runtree
    TEMPORAL_ADDRESS: temporal:7233
    TEMPORAL_NAMESPACE: default
    TEMPORAL_WEB_URL: ${TEMPORAL_WEB_URL:-http://127.0.0.1:${TEMPORAL_WEB_PORT:-8233}}
    RUNTREE_SECRETS_KEY: ${RUNTREE_SECRETS_KEY:?Put it in .env, as docs/server/deploy.md shows}
    RUNTREE_METRICS_TOKEN: ${RUNTREE_METRICS_TOKEN:?Put it in .env, as docs/server/deploy.md shows}
    RUNTREE_HOST: 0.0.0.0
    RUNTREE_PORT: ${RUNTREE_PORT:-7420}
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

services:
  api:
    <<: *runtree
    depends_on: { temporal-namespace: { condition: service_completed_successfully } }
    ports: ['${RUNTREE_HOST:-127.0.0.1}:${RUNTREE_PORT:-7420}:${RUNTREE_PORT:-7420}']
    volumes: ['api:/var/lib/runtree']
    healthcheck:
      test: [CMD, node, /opt/runtree/dist/server/probe.js, api]
      interval: 10s
      timeout: 10s
      start_period: 2m

  worker:
    <<: *runtree
    command: [runtree, worker]
    # The first to start makes the admin's token, and that should be the API, whose volume keeps it.
    depends_on: { api: { condition: service_healthy } }
    group_add: ['${DOCKER_GID:?Put it in .env, as docs/server/deploy.md shows}']
    # Not the API's volume: the worker runs git in its own, and holds the engine.
    volumes:
      - worker:/var/lib/runtree
      - ${DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
    healthcheck:
      test: [CMD, node, /opt/runtree/dist/server/probe.js, worker]
      interval: 15s
      timeout: 15s
      # Its first start builds the sandbox image.
      start_period: 30m

  postgres:
    <<: *server
    image: postgres:${POSTGRES_VERSION:-17.11}-trixie
    # Temporal's four services keep up to 30 connections each.
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    environment:
      POSTGRES_USER: runtree
      POSTGRES_PASSWORD: *password
    ports: ['127.0.0.1:${POSTGRES_PORT:-5432}:5432']
    volumes: ['postgres:/var/lib/postgresql/data']
    healthcheck:
      # Over TCP, which the image's first-start server does not offer.
      test: pg_isready --host 127.0.0.1 --username runtree
      interval: 2s
      retries: 60

  temporal-schema:
    image: &admin-tools temporalio/admin-tools:1.31.0
    depends_on: { postgres: { condition: service_healthy } }
    environment:
      SQL_PASSWORD: *password
    entrypoint: [sh, -ec]
    command:
      - |
        for store in temporal visibility; do
          sql="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u runtree --db runtree_$$store"
          $$sql create
          $$sql setup-schema -v 0.0
          $$sql update-schema -d /etc/temporal/schema/postgresql/v12/$$store/versioned
        done

  temporal:
    <<: *server
    image: temporalio/server:1.31.0
    depends_on: { temporal-schema: { condition: service_completed_successfully } }
    environment:
      DB: postgres12
      DB_PORT: 5432
      DBNAME: runtree_temporal
      VISIBILITY_DBNAME: runtree_visibility
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: runtree
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/runtree.yaml
    configs: [{ source: temporal, target: /etc/temporal/runtree.yaml }]
    ports: ['127.0.0.1:${TEMPORAL_PORT:-7233}:7233']
    healthcheck:
      test: nc -z 127.0.0.1 7233
      interval: 2s
      retries: 60

  temporal-namespace:
    image: *admin-tools
    depends_on: { temporal: { condition: service_healthy } }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    entrypoint: [sh, -ec]
    command:
      # The server's port opens before it can answer.
      - |
        for try in $$(seq 60); do
          temporal operator namespace describe -n default && exit
          temporal operator namespace create -n default || sleep 2
        done
        exit 1

  temporal-web:
    <<: *server
    image: temporalio/ui:2.49.1
    depends_on: { temporal-namespace: { condition: service_completed_successfully } }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ['127.0.0.1:${TEMPORAL_WEB_PORT:-8233}:8080']
    healthcheck:
      test: nc -z 127.0.0.1 8080
      interval: 10s

configs:
  temporal:
    # The default polling holds every step of a workflow to 100 ms.
    content: |
      history.transferProcessorMaxPollRPS: [{ value: 1000 }]
      history.timerProcessorMaxPollRPS: [{ value: 1000 }]
      system.enableActivityEagerExecution: [{ value: true }]

volumes:
  postgres:
  api:
  worker:
