"""What each role is shown, and what of it the owner should look at."""
