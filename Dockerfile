# The server and its workers. docs/server.md says how to use it.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/source/target \
    cargo build --release --locked -p lurcher && cp target/release/lurcher /lurcher

FROM debian:bookworm-slim
# lurcher fetches by itself, so there is no git. curl is for the health check.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --home-dir /var/lib/lurcher lurcher \
    && install --directory --owner lurcher --mode 700 /var/lib/lurcher
COPY --from=build /lurcher /usr/local/bin/lurcher
USER 10001
ENV LURCHER_HOME=/var/lib/lurcher
WORKDIR /var/lib/lurcher
VOLUME /var/lib/lurcher
EXPOSE 8080
ENTRYPOINT ["lurcher"]
CMD ["serve", "--listen", "0.0.0.0:8080"]
