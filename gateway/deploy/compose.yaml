# For Docker Engine on Linux. Settings go in .env beside this file. See docs/install.md.
name: agentbeacon

services:
  gateway:
    extends:
      file: compose.base.yaml
      service: gateway
    # The gateway binds the address itself. If that comes late after a reboot, it exits and Docker starts it again.
    # Docker never retries a port that it failed to publish: https://github.com/moby/moby/issues/39559
    network_mode: host
    environment:
      # No default, because an empty one means every interface, public ones too.
      AGENTBEACON_HOST: "${LAN_ADDRESS:?set it in .env to the address of this machine on the home network}"

volumes:
  data:
