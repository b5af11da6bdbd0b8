# Three nodes, whose embedded NATS servers keep three replicas of every run.
#
#   export FABRIC_TOKEN=$(openssl rand -hex 32) FABRIC_CLUSTER_SECRET=$(openssl rand -hex 32)
#   docker compose -f deploy/compose.yaml up --build --wait
#   export FABRIC_SERVER=nats://127.0.0.1:4222,nats://127.0.0.1:4223,nats://127.0.0.1:4224
name: fabric

x-node: &node
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  stop_grace_period: 20s

x-environment: &environment
  FABRIC_TOKEN: ${FABRIC_TOKEN:?set it to the secret that hosts present}
  FABRIC_CLUSTER_SECRET: ${FABRIC_CLUSTER_SECRET:?set it to the secret that the nodes share}
  FABRIC_CLUSTER: 0.0.0.0:6222
  FABRIC_ROUTES: node-1:6222,node-2:6222,node-3:6222

services:
  node-1:
    <<: *node
    environment:
      <<: *environment
      FABRIC_NAME: node-1
    ports: ["127.0.0.1:4222:4222", "127.0.0.1:8222:8222"]
    volumes: ["node-1:/data"]
  node-2:
    <<: *node
    environment:
      <<: *environment
      FABRIC_NAME: node-2
    ports: ["127.0.0.1:4223:4222", "127.0.0.1:8223:8222"]
    volumes: ["node-2:/data"]
  node-3:
    <<: *node
    environment:
      <<: *environment
      FABRIC_NAME: node-3
    ports: ["127.0.0.1:4224:4222", "127.0.0.1:8224:8222"]
    volumes: ["node-3:/data"]

volumes:
  node-1:
  node-2:
  node-3:
