"""The challenge folder: `challenge.yaml`, Markdown pages and data files."""
