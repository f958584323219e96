# Two replicas that share PostgreSQL and an S3 server. docs/scaling.md has the steps.
name: suchlike

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: suchlike
  AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:?Put S3_PASSWORD in .env}

x-suchlike: &suchlike
  build: .
  environment:
    <<: *s3-keys
    AWS_ENDPOINT_URL: http://s3:8333
    AWS_EC2_METADATA_DISABLED: "true"
    SUCHLIKE_STORE: postgresql://suchlike@postgres/suchlike
    PGPASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
  depends_on:
    postgres: { condition: service_healthy }
    bucket: { condition: service_completed_successfully }

x-replica: &replica
  <<: *suchlike
  command: [serve, s3://suchlike/index]
  restart: unless-stopped
  stop_grace_period: 30s

services:
  # Each replica keeps its copies in its home folder, so that it can restart while S3 or PostgreSQL is down.
  replica-1:
    <<: *replica
    ports: ["127.0.0.1:8001:8000"]
    volumes: ["replica-1:/home/suchlike"]

  replica-2:
    <<: *replica
    ports: ["127.0.0.1:8002:8000"]
    volumes: ["replica-2:/home/suchlike"]

  # docker compose run --rm cli build catalog.csv --out s3://suchlike/index
  cli:
    <<: *suchlike
    profiles: [cli]
    volumes: ["${DATA:-.}:/data:ro", "cli:/home/suchlike"]

  bucket:
    <<: *suchlike
    entrypoint: [python, -c, "import s3fs; s3fs.S3FileSystem().makedirs('suchlike', exist_ok=True)"]
    depends_on:
      s3: { condition: service_healthy }

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: suchlike
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, suchlike]
      interval: 2s
      retries: 30
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped

  s3:
    image: chrislusf/seaweedfs:4.18
    # Only S3 asks for keys, so SeaweedFS's other parts listen inside the container alone.
    # Its image reserves a gigabyte for each volume, and SeaweedFS's own log takes up to seven, which on a small disk
    # leaves the bucket just one. Here there may be 1,000, and each takes only the room that its files need.
    command: >-
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -s3 -s3.ip.bind=0.0.0.0
      -volume.max=1000 -master.volumeSizeLimitMB=1024 -master.volumePreallocate=false
    environment: *s3-keys
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:8333/healthz"]
      interval: 2s
      retries: 60
    volumes: ["s3:/data"]
    restart: unless-stopped

volumes:
  replica-1:
  replica-2:
  cli:
  postgres:
  s3:
