"""The eight tools as an MCP server. It holds their schemas and cards, and no data."""
