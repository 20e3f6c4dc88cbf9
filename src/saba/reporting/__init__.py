"""The census as HTML, JSON, CSV and Markdown. No arithmetic."""
