"""Pure functions about the web: URLs, charsets, HTML, text, language, fingerprints."""
