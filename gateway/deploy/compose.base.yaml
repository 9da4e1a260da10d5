# What compose.yaml and compose.bridge.yaml share: all but the network. Start one of those, not this.
services:
  gateway:
    build:
      context: ../..
      dockerfile: gateway/deploy/Dockerfile
    restart: unless-stopped
    env_file: .env
    environment:
      # Another folder in .env would only break the container: its volume decides.
      AGENTBEACON_HOME: /data
    volumes:
      - data:/data
    read_only: true
    # For SQLite's temporary files.
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    stop_grace_period: 20s
    logging:
      driver: local
