"""Results as text, HTML and small SVG pictures. Nothing here needs matplotlib."""
