"""What the owner's pages do: sign-ins, gaps, the interview, corrections, applications, auditing and writing."""
