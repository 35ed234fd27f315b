# The dashboard with its private Postgres. `docker compose up` prints the link that creates the admin.
name: reprobe

services:
  reprobe:
    build: .
    restart: unless-stopped
    ports:
      # Adding a project runs its code, so only this machine is let in. Put a TLS proxy in front for a team.
      - "127.0.0.1:${REPROBE_PORT:-8080}:8080"
    environment:
      REPROBE_PUBLIC_URL: ${REPROBE_PUBLIC_URL:-http://localhost:${REPROBE_PORT:-8080}}
      # These are passed on when they are set.
      REPROBE_ADMIN_TOKEN:
      REPROBE_DATABASE_URL:
      REPROBE_SECRET_KEY:
      REPROBE_WORKERS:
    volumes:
      - data:/data
      - cache:/home/reprobe/.cache
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Postgres keeps the memory of parallel queries here.
    shm_size: 256mb
    stop_grace_period: 1m

volumes:
  data:
  cache:
