<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><loc>{{ settings.site_url }}/</loc></url>
{% for note in listed %}
<url><loc>{{ settings.site_url }}{{ notes.url(note) }}</loc>{% if note.meta.date %}<lastmod>{{ note.meta.date }}</lastmod>{% endif %}</url>
{% endfor %}
</urlset>
