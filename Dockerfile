# The image of the container action: looptick, and the toolchains that checks
# most often need, since a container step cannot see the runner's own.
# The target "released" has looptick built in, and the default one has its source.
# The target "server" is the image of `looptick serve`.

FROM node:22-bookworm-slim AS node

FROM golang:1.26-bookworm AS build
ARG GOPROXY
ARG RELEASE
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -X github.com/looptick/looptick/internal/cli.release=$RELEASE" -o /looptick ./cmd/looptick

# The server needs only git, taken with its libraries from the base that is here
# already. Some builders run every stage for the action, so this fetches nothing.
# The packages' records let a scanner see what the image holds.
FROM golang:1.26-bookworm AS server-files
RUN set -euf; \
    mkdir -p /out/etc /out/var/lib/dpkg/status.d; \
    mkdir -m 1777 /out/tmp; \
    programs="/usr/bin/git /usr/lib/git-core/git-remote-http"; \
    files="$programs $(ldd $programs | grep -o '/[^ ]* (' | tr -d ' (' | sort -u)"; \
    cp --parents --dereference $files /etc/ssl/certs/ca-certificates.crt /out; \
    ln -s git-remote-http /out/usr/lib/git-core/git-remote-https; \
    for package in ca-certificates $(dpkg-query --search $(printf '*%s\n' $files) | grep -v diversion | cut -d: -f1 | sort -u); do \
        dpkg-query --status "$package" >"/out/var/lib/dpkg/status.d/$package"; \
        [ ! -e "/usr/share/doc/$package/copyright" ] || cp --parents "/usr/share/doc/$package/copyright" /out; \
    done; \
    cp /etc/os-release /etc/debian_version /out/etc; \
    echo 'hosts: files dns' >/out/etc/nsswitch.conf; \
    echo 'looptick:x:52000:52000::/tmp:/sbin/nologin' >/out/etc/passwd; \
    echo 'looptick:x:52000:' >/out/etc/group

# It has no init to reap the orphans of a git that was killed: run it with --init.
FROM scratch AS server
COPY --from=server-files /out/ /
COPY --from=build /looptick /usr/local/bin/looptick
ENV PATH=/usr/local/bin:/usr/bin
USER 52000:52000
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/looptick", "serve"]

# This base brings Go, git, make, gcc and the CA certificates.
# No USER: looptick needs root to run each command as one of the accounts below.
FROM golang:1.26-bookworm AS toolchains
WORKDIR /

# The base puts /go, which anyone can write to, on PATH and in GOPATH. An agent
# could plant a program there for root or a check to run.
ENV PATH=/usr/local/go/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin GOPATH=""
# The base has "local", with which a project that names a newer Go could never pass.
ENV GOTOOLCHAIN=auto
RUN rm -rf /go \
    && apt-get update \
    && apt-get install --yes --no-install-recommends git-lfs python3 python3-pip python3-venv \
    && rm -rf /var/lib/apt/lists/*

# The ids are high so that none is the runner's own (usually 1000 or 1001),
# which owns the folders that are mounted into the container.
RUN for role in agent check judge install; do \
        useradd --key UID_MIN=52001 --key GID_MIN=52001 --no-log-init --create-home "looptick-$role" || exit; \
    done

COPY --from=node /opt/ /opt/
COPY --from=node /usr/local/ /usr/local/

FROM toolchains AS released
COPY --from=build /looptick /usr/local/bin/looptick
ENTRYPOINT ["/usr/local/bin/looptick", "action"]

# This stage stays last, since a runner builds the default target. It needs no
# other that compiles: the step takes looptick from the Actions cache if it can.
FROM toolchains
COPY . /usr/src/looptick
ENTRYPOINT ["bash", "/usr/src/looptick/host/container.sh"]
