{% macro moment(date) %}{{ (date ~ "-01-01")[:10] }}T00:00:00Z{% endmacro %}
<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<id>{{ settings.site_url }}/</id>
<title>{{ name }}</title>
<subtitle>{{ tagline }}</subtitle>
<author><name>{{ name }}</name></author>
<link href="{{ settings.site_url }}/"/>
<link rel="self" href="{{ settings.site_url }}/feed.xml"/>
<updated>{{ moment(entries[0].meta.date if entries else "1970") }}</updated>
{% for note in entries %}
<entry>
<id>{{ settings.site_url }}{{ notes.url(note) }}</id>
<title>{{ note.title }}</title>
<link href="{{ settings.site_url }}{{ notes.url(note) }}"/>
<updated>{{ moment(note.meta.date) }}</updated>
<summary>{{ note | excerpt(400) }}</summary>
</entry>
{% endfor %}
</feed>
