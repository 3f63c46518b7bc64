# Three replicas on PostgreSQL behind HAProxy, with Prometheus and Grafana. Run
# make-secrets first; see docs/deploy.md.
name: terrane-replicas

x-replica: &replica
  build: ../..
  environment:
    TERRANE_DATABASE: postgres://terrane@postgres/terrane
    PGPASSWORD: ${DATABASE_PASSWORD:?run deploy/replicas/make-secrets}
    TERRANE_TOKEN: ${ADMIN_TOKEN:?run deploy/replicas/make-secrets}
    TERRANE_LOG_FORMAT: json
    # Not the whole subnet: clients of a published port may appear as its gateway.
    TERRANE_TRUSTED_PROXIES: ${PROXY_NETWORK:-172.29.84}.2
    TERRANE_PUBLISHED_HTTP: ${PUBLISH_HTTP:-127.0.0.1:8080}
    TERRANE_ALLOW_ORIGIN: ${ALLOW_ORIGIN:-}
    # HAProxy needs two failed checks, half a second apart.
    TERRANE_DRAIN_DELAY_SECONDS: 2
  depends_on:
    postgres:
      condition: service_healthy
  networks: [default, database, proxy]
  # The thread count and the cache size are derived from these.
  cpus: 2
  mem_limit: 2g
  restart: unless-stopped
  stop_grace_period: 15s
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

services:
  terrane1: *replica
  terrane2: *replica
  terrane3: *replica

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: terrane
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?run deploy/replicas/make-secrets}
    healthcheck:
      # Use TCP: the temporary server that initializes a new database does not listen on it.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=terrane]
      interval: 2s
      retries: 30
    volumes:
      - database:/var/lib/postgresql/data
    networks: [database]
    restart: unless-stopped

  haproxy:
    image: haproxy:3.0
    ports:
      - ${PUBLISH_GRPC:-127.0.0.1:50051}:50051
      - ${PUBLISH_HTTP:-127.0.0.1:8080}:8080
    volumes:
      - ../haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    depends_on: [terrane1, terrane2, terrane3]
    networks:
      proxy:
        ipv4_address: ${PROXY_NETWORK:-172.29.84}.2
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ../monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run deploy/replicas/make-secrets}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/terrane.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ../monitoring/grafana/datasources.yml:/etc/grafana/provisioning/datasources/terrane.yml:ro
      - ../monitoring/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/terrane.yml:ro
      - ../monitoring/grafana/terrane.json:/etc/grafana/dashboards/terrane.json:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

networks:
  database:
    internal: true
  proxy:
    ipam:
      config:
        - subnet: ${PROXY_NETWORK:-172.29.84}.0/24
          ip_range: ${PROXY_NETWORK:-172.29.84}.128/25

volumes:
  database:
  prometheus:
  grafana:
