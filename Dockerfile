FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN CARGO_PROFILE_RELEASE_STRIP=symbols cargo install --locked --path . --root /opt/vkiln
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3 \
    && packaging/notices >THIRD-PARTY-NOTICES

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends libvulkan1 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/vkiln/bin/vkiln /usr/local/bin/
COPY --from=build /source/LICENSE-* /source/THIRD-PARTY-NOTICES /usr/local/share/doc/vkiln/
RUN vkiln install --prefix /usr/local
CMD ["vkiln", "doctor"]
