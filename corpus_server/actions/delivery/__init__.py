"""Getting word out: the outbox, mail and the webhook."""
