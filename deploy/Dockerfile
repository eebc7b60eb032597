# An image with weir and its bundled jobs. It has not been tested. Build it from the root of the source tree:
#   docker build -f deploy/Dockerfile -t weir .
# For a job of your own, build its plugin against this version, and copy it into an image made from this one.

FROM debian:13 AS build
WORKDIR /source
COPY . .
RUN bash -c 'source scripts/lib/common.sh && install_packages build && configure_release -DWEIR_BUILD_TESTS=OFF' \
    && apt-get install --yes --no-install-recommends dpkg-dev file \
    && cmake --build --preset release \
    && cpack --config build/CPackConfig.cmake -B /package

FROM debian:13-slim
COPY --from=build /package/weir_*.deb /tmp/
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates /tmp/weir_*.deb \
    && rm -rf /tmp/weir_*.deb /var/lib/apt/lists/*
USER 65534:65534
ENTRYPOINT ["weir"]
