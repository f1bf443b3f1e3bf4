# SITE is a folder with notes/, roles/ and askme.toml; by default, the sample. Put both variables in .env.
services:
  askme:
    build: .
    ports: ["127.0.0.1:8000:8000"]
    volumes:
      - ${SITE:-.}:/site:ro
      - data:/data
    environment:
      ASKME_MEILI_URL: http://meilisearch:7700
      ASKME_MEILI_KEY: ${MEILI_KEY:?Set MEILI_KEY to a long random string}
      ASKME_API_KEY: ${ASKME_API_KEY:-}
    depends_on: [meilisearch]
    restart: unless-stopped
  meilisearch:
    image: getmeili/meilisearch:v1.5.1
    environment:
      MEILI_MASTER_KEY: ${MEILI_KEY}
      MEILI_ENV: production
      MEILI_NO_ANALYTICS: "true"
    volumes: ["search:/meili_data"]
    restart: unless-stopped
volumes:
  data:
  search:
