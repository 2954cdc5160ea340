# The image of the container action: looptick, and the toolchains that checks
# most often need, since a container step cannot see the runner's own.

FROM node:22-bookworm-slim AS node

FROM golang:1.26-bookworm AS build
ARG GOPROXY
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /looptick ./cmd/looptick

# This base brings Go, git, make, gcc and the CA certificates.
FROM golang:1.26-bookworm
WORKDIR /

# The base puts /go, which anyone can write to, on PATH and in GOPATH. An agent
# could plant a program there for root or a check to run.
ENV PATH=/usr/local/go/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin GOPATH=""
RUN rm -rf /go \
    && apt-get update \
    && apt-get install --yes --no-install-recommends python3 python3-pip python3-venv \
    && rm -rf /var/lib/apt/lists/*

# The ids are high so that none is the runner's own (usually 1000 or 1001),
# which owns the folders that are mounted into the container.
RUN for role in agent check judge install; do \
        useradd --key UID_MIN=52001 --key GID_MIN=52001 --no-log-init --create-home "looptick-$role" || exit; \
    done

COPY --from=node /opt/ /opt/
COPY --from=node /usr/local/ /usr/local/
COPY --from=build /looptick /usr/local/bin/looptick

# No USER: looptick needs root to run each command as one of the accounts above.
ENTRYPOINT ["/usr/local/bin/looptick", "action"]
