FROM debian:bookworm-slim AS build
# ./run uses it to install GCC, CMake and Node.js from conda-forge.
COPY --from=mambaorg/micromamba:2.9.0 /bin/micromamba /usr/local/bin/
WORKDIR /src
COPY deploy/install-packages deploy/install-toolchain deploy/
RUN deploy/install-packages build deb && deploy/install-toolchain
COPY . .
RUN ./run package

FROM debian:bookworm-slim
# The package has the C++ runtime, and declares the other libraries as dependencies.
# ca-certificates lets sslmode=verify-full verify a database's certificate.
COPY --from=build /src/build/release/terrane_*.deb /tmp/terrane.deb
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates /tmp/terrane.deb \
    && rm -rf /tmp/terrane.deb /var/lib/apt/lists/* /var/cache/apt/* \
    && useradd --uid 10001 --no-create-home terrane \
    && install -d -o terrane -m 0700 /data
USER 10001
ENV TERRANE_GRPC=0.0.0.0:50051 TERRANE_HTTP=0.0.0.0:8080 TERRANE_DATA=/data
VOLUME /data
EXPOSE 50051 8080
HEALTHCHECK --interval=10s --timeout=5s --start-period=5s CMD ["terrane", "health"]
ENTRYPOINT ["terrane"]
CMD ["serve"]
