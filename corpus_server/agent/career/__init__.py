"""The recruiter's visit: the timeline of a career, and the fit with an advert."""
