"""Engines supply candidates, one ranker orders them, and the eight tools answer within a Scope."""
