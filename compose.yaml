# askme behind Caddy, which gets the certificate. Put DOMAIN and any ASKME_ settings in .env.
services:
  askme:
    build: .
    ports: ["127.0.0.1:8000:8000"]
    env_file: [{ path: .env, required: false }]
    environment:
      ASKME_PUBLIC_URL: ${ASKME_PUBLIC_URL:-https://${DOMAIN:-localhost}}
      # Only Caddy and this machine reach it, from whichever private network Docker chooses.
      ASKME_TRUSTED_PROXIES: ${ASKME_TRUSTED_PROXIES:-10.0.0.0/8,172.16.0.0/12,192.168.0.0/16}
    volumes:
      - data:/data
      # SITE and NOTES are folders on this machine, for notes that are not in a repository.
      - ${SITE:-unused}:/site
      - ${NOTES:-unused}:/notes
    restart: unless-stopped
  caddy:
    image: caddy:2
    ports: ["80:80", "443:443", "443:443/udp"]
    environment:
      DOMAIN: ${DOMAIN:-localhost}
      UPSTREAM: askme:8000
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    restart: unless-stopped
volumes:
  data:
  certificates:
  unused:
