"""The ways in which owners and their other tools mark something as not for publishing."""
