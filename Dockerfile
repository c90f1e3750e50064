FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /out/lockstep ./cmd/lockstep

FROM postgres:18
# tini reaps the backends that a crashed sandbox leaves behind. With nss_wrapper, any user id can run initdb.
RUN apt-get update && apt-get install -y --no-install-recommends tini pgbouncer libnss-wrapper && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --no-create-home lockstep \
    && install -d -o 10001 -g 0 -m 770 /data
COPY --from=build /out/lockstep /usr/local/bin/
# With the cache in /tmp, the root file system may be read-only.
ENV LOCKSTEP_ADDR=0.0.0.0:8080 \
    LOCKSTEP_DATA=/data \
    LOCKSTEP_PG_BIN=/usr/lib/postgresql/18/bin \
    LOCKSTEP_LOG_LEVEL=info \
    LOCKSTEP_LOG_FORMAT=json \
    XDG_CACHE_HOME=/tmp/cache
USER 10001:10001
VOLUME /data
EXPOSE 8080
# The base image has no curl.
HEALTHCHECK --interval=10s --timeout=3s --start-period=30s \
    CMD ["bash", "-c", "exec 3<>/dev/tcp/127.0.0.1/${LOCKSTEP_ADDR##*:} && printf 'GET /healthz HTTP/1.0\\r\\n\\r\\n' >&3 && grep -q '^HTTP/1.0 200' <&3"]
# The base image stops with SIGINT, which would skip the drain.
STOPSIGNAL SIGTERM
ENTRYPOINT ["tini", "--", "lockstep"]
CMD ["serve"]
