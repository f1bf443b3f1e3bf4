"""Getting prepared answers: from a file, from the owner's assistant, or from the provider."""
