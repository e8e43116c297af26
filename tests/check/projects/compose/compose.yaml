x-gpu: &gpu
  deploy:
    resources:
      reservations:
        devices:
          - driver: nvidia
            capabilities: [gpu]
services:
  db:
    image: postgres:${POSTGRES:-16}
  worker:
    <<: *gpu
    build:
      context: .
      dockerfile: docker/worker
      target: app
      args: { KIND: gpu }
