# One server, with its saved worlds in a volume; see docs/deploy.md.
name: terrane

services:
  terrane:
    build: .
    ports:
      - ${PUBLISH_GRPC:-127.0.0.1:50051}:50051
      - ${PUBLISH_HTTP:-127.0.0.1:8080}:8080
    environment:
      TERRANE_PUBLISHED_HTTP: ${PUBLISH_HTTP:-127.0.0.1:8080}
      TERRANE_ALLOW_ORIGIN: ${ALLOW_ORIGIN:-}
    volumes:
      - data:/data
    restart: unless-stopped
    stop_grace_period: 15s
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]

volumes:
  data:
