# Postgres, Temporal on Postgres and Temporal Web, for those who prefer them to the private servers of `runtree up`.
# docs/setup.md shows how to start them and point Runtree at them.
name: runtree

x-password: &password ${POSTGRES_PASSWORD:?Choose a password and export it as POSTGRES_PASSWORD}

services:
  postgres:
    image: postgres:16
    restart: unless-stopped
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
    image: temporalio/server:1.31.0
    restart: unless-stopped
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
    restart: on-failure:10
    depends_on: { temporal: { condition: service_healthy } }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    entrypoint: [sh, -ec]
    command:
      - temporal operator namespace describe -n default || temporal operator namespace create -n default

  temporal-web:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    depends_on: { temporal-namespace: { condition: service_completed_successfully } }
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports: ['127.0.0.1:${TEMPORAL_WEB_PORT:-8233}:8080']

configs:
  temporal:
    # The default polling holds every step of a workflow to 100 ms.
    content: |
      history.transferProcessorMaxPollRPS: [{ value: 1000 }]
      history.timerProcessorMaxPollRPS: [{ value: 1000 }]

volumes:
  postgres:
