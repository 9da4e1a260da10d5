# From the root of a clone: docker build -f gateway/deploy/Dockerfile -t agentbeacon .
# For a Raspberry Pi from another machine, add --platform linux/arm64.

# The bundles are the same for every processor, so this stage needs no emulation.
FROM --platform=$BUILDPLATFORM node:24-alpine AS build
WORKDIR /source
COPY package.json package-lock.json ./
COPY shared/contract/package.json shared/contract/
RUN npm ci --ignore-scripts
COPY . .
# The image holds the whole package, because the gateway serves it to work machines.
RUN node scripts/build.mjs && npm pack --ignore-scripts && tar -xzf agentbeacon-gateway-*.tgz

# SQLite comes as a ready binary for the image's own processor.
FROM node:24-alpine AS dependencies
WORKDIR /app
COPY package.json package-lock.json ./
COPY shared/contract/package.json shared/contract/
RUN npm ci --ignore-scripts --omit=dev --workspaces=false

FROM node:24-alpine
COPY --from=dependencies /app/node_modules /app/node_modules
COPY --from=build /source/package /app
RUN ln -s /app/dist/agentbeacon.cjs /usr/local/bin/agentbeacon && mkdir -m 700 /data && chown 1000:1000 /data
ENV AGENTBEACON_HOME=/data
# The base image's user "node".
USER 1000:1000
WORKDIR /data
VOLUME /data
EXPOSE 8787 1883
HEALTHCHECK --interval=60s --timeout=20s --start-period=60s CMD ["agentbeacon", "health"]
ENTRYPOINT ["agentbeacon"]
CMD ["serve"]
