"""The owner's jobs and education, as read from their CV, and the questions that they answer."""
