# For Dokploy and Docker Desktop, where a container cannot use the host's network as compose.yaml does.
# Settings go in .env beside this file, which is where Dokploy writes them too. See docs/install.md.
name: agentbeacon

services:
  gateway:
    extends:
      file: compose.base.yaml
      service: gateway
    environment:
      # The container has an address of its own, and the published ports decide who reaches it.
      AGENTBEACON_HOST: ""
    # Docker's published ports pass by the host's firewall, so they are bound to one address and have no default.
    # Each keeps its number, because the gateway tells a display which port to use.
    ports:
      - "${LAN_ADDRESS:?set it in .env to the address of this machine on the home network}:${AGENTBEACON_HTTP_PORT:-8787}:${AGENTBEACON_HTTP_PORT:-8787}"
      - "${LAN_ADDRESS}:${AGENTBEACON_MQTT_PORT:-1883}:${AGENTBEACON_MQTT_PORT:-1883}"

volumes:
  data:
