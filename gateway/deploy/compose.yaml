# Settings go in .env beside this file, which is where Dokploy writes them too. See docs/install.md.
name: agentbeacon

services:
  gateway:
    build:
      context: ../..
      dockerfile: gateway/deploy/Dockerfile
    restart: unless-stopped
    env_file: .env
    environment:
      # These two would only break the container: its volume and its published ports decide them.
      AGENTBEACON_HOME: /data
      AGENTBEACON_HOST: ""
    # Docker's published ports pass by the host's firewall, so they are bound to one address and have no default.
    # Each keeps its number, because the gateway tells a display which port to use.
    ports:
      - "${LAN_ADDRESS:?set it in .env to the address of this machine on the home network}:${AGENTBEACON_HTTP_PORT:-8787}:${AGENTBEACON_HTTP_PORT:-8787}"
      - "${LAN_ADDRESS}:${AGENTBEACON_MQTT_PORT:-1883}:${AGENTBEACON_MQTT_PORT:-1883}"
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

volumes:
  data:
