# From the repository's root: docker build -f deploy/Dockerfile -t fabric .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH scripts/build /out "$VERSION"

FROM alpine:3.22
RUN adduser -D -u 10001 -h /data fabric
COPY --from=build /out/fabric /out/fabric-node /usr/local/bin/
USER 10001
VOLUME /data
# A node refuses to start on these addresses until it has a token or tenants.
ENV FABRIC_DATA=/data FABRIC_LISTEN=0.0.0.0:4222 FABRIC_HTTP=0.0.0.0:8222 FABRIC_LOG_FORMAT=json
EXPOSE 4222 6222 8222
HEALTHCHECK --interval=5s --start-period=30s CMD ["wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8222/readyz"]
ENTRYPOINT ["fabric-node"]
