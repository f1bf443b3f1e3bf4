"""Conversations: their stored turns, the event log of a running one, and the queue."""
