FROM golang:1.26-bookworm AS build
WORKDIR /src
# The image's Go may be a patch release behind go.mod.
ENV GOTOOLCHAIN=auto CGO_ENABLED=1
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN go build -trimpath -ldflags="-s -w -X main.release=${VERSION}" -o /out/reprobe ./cmd/reprobe \
 && .ci/licences >/out/THIRD-PARTY-LICENSES.txt

# Debian has no MongoDB, nor a Postgres client that can back up a newer server, so they come from conda-forge.
FROM mambaorg/micromamba:2 AS conda
# hadolint ignore=DL3002
USER root
RUN micromamba create -y -p /opt/mongodb --override-channels -c conda-forge mongodb \
 && micromamba create -y -p /opt/postgresql-clients --override-channels -c conda-forge postgresql

FROM node:22-bookworm-slim
# The compilers and headers are for the native addons of apps under test.
# Postgres is named by its major version, since the data folder is tied to that.
# Exact versions are not pinned, because Debian withdraws them with each fix.
# hadolint ignore=DL3008
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
    build-essential ca-certificates git libmariadb-dev libpq-dev mariadb-server openssh-client pkg-config postgresql-15 \
    python-is-python3 python3 python3-dev python3-pip python3-venv redis-server tini \
 && pg_dropcluster 15 main \
 && rm -rf /var/lib/apt/lists/* /var/lib/mysql \
 && useradd --uid 10001 --create-home reprobe \
 && install -d -o reprobe -g reprobe -m 0700 /data /home/reprobe/.cache
COPY --from=conda /opt/mongodb /opt/mongodb
COPY --from=conda /opt/postgresql-clients /opt/postgresql-clients
# Only the clients are put where Reprobe looks, so that its own database stays on 15.
RUN mkdir -p /usr/lib/postgresql/newest/bin \
 && for name in pg_dump pg_restore psql; do ln -s "/opt/postgresql-clients/bin/$name" /usr/lib/postgresql/newest/bin/; done
COPY --from=build /out/reprobe /usr/local/bin/reprobe
COPY --from=build /out/THIRD-PARTY-LICENSES.txt /src/LICENSE /src/NOTICE /usr/share/doc/reprobe/

USER 10001
WORKDIR /home/reprobe
ENV REPROBE_ADDR=0.0.0.0:8080 REPROBE_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=30s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:' + process.env.REPROBE_ADDR.split(':').pop() + '/healthz').then(r => process.exit(r.ok ? 0 : 1))"]
# tini reaps the processes that apps under test leave behind.
ENTRYPOINT ["tini", "--", "reprobe"]
CMD ["serve"]
