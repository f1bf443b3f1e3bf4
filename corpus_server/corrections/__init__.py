"""What the owner has said of an answer: that it is right, what to use instead, or what never to quote."""
