# Weir and its broker in containers. Load the image, and run `docker compose up -d` in this folder.
services:
  mosquitto:
    image: eclipse-mosquitto:2
    restart: unless-stopped
    ports:
      # Only this machine can connect. Give the broker a password file before you widen this.
      - 127.0.0.1:1883:1883
    volumes:
      - ./mosquitto.conf:/mosquitto/config/mosquitto.conf:ro
      - ../../config/mosquitto.conf:/mosquitto/config/weir/weir.conf:ro
      - mosquitto:/mosquitto/data

  weir:
    image: weir:0.2.0
    pull_policy: never
    restart: unless-stopped
    depends_on: [mosquitto]
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    environment:
      BROKER: mqtt://mosquitto:1883
    volumes:
      - ./weir:/etc/weir:ro
      - weir:/var/lib/weir
    # The image has the same check, which not every engine reads.
    healthcheck:
      test: [CMD, weir, status, --running]
      start_period: 60s

volumes:
  mosquitto:
  weir:
