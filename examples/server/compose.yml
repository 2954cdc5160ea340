# The server, built from this repository. In this folder:
#
#   looptick serve setup --url https://loops.example.com
#   docker compose up --build --detach
services:
  looptick:
    build:
      context: ../..
      target: server
    env_file: looptick.env
    ports:
      - 127.0.0.1:8080:8080 # for a proxy that ends TLS and passes on only /webhook
    restart: unless-stopped
    init: true # reaps the orphans of a git that was killed
    stop_grace_period: 40s # the server drains for up to 25 s
    read_only: true
    tmpfs:
      - /tmp:mode=1777
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
