# Build from the repository root: docker build -f infra/Dockerfile .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# The final image has no shell, so its folders are made here.
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /out/redrive ./functions/redrive \
    && mkdir /out/empty

FROM scratch AS base
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
# Numeric, so that Kubernetes can verify runAsNonRoot.
USER 65532:65532

# --target relay takes the place of melp's image. Under that name, the program is "redrive relay".
FROM base AS relay
COPY --from=build /out/redrive /melp
ENV PATH=/
EXPOSE 10000
CMD ["/melp"]

FROM base
COPY --from=build /out/redrive /usr/local/bin/redrive
COPY --from=build --chown=65532:65532 /out/empty /data
# SQLite spills large sorts to temporary files.
COPY --from=build --chown=65532:65532 /out/empty /tmp
# The default SQLite store lives under XDG_DATA_HOME.
ENV XDG_DATA_HOME=/data \
    REDRIVE_LISTEN=0.0.0.0:8080
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/redrive"]
CMD ["serve"]
