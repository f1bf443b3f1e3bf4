"""Booking a call."""
